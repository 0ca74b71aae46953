"""The trials. Each scores the maps that `detect` would make; its best threshold is then read off, not searched."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray

from landshift.evaluation.evaluation import Evaluation
from landshift.evaluation.metrics import Confusion
from landshift.experiments.tune.space import Space
from landshift.progress import Progress
from landshift.results.rasters import SCORE_STEPS

_AT_RANDOM = 6
_DRAWS_PER_TRIAL = 10
_FEWEST_FOR_IMPORTANCE = 5


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    """Those that were searched."""
    threshold: float | None
    """None where the settings decide it."""
    scores: dict[str, float]
    """Of change against no change."""
    by_threshold: list[float]
    """The metric at each stored score from 1 up, where the threshold is free."""
    seconds: float


@dataclass(frozen=True)
class Search:
    metric: str
    untuned: Evaluation
    trials: list[Trial]
    """The first has the settings that the model had."""
    importance: dict[str, float]
    """Each setting's share in telling the good trials from the rest."""

    @property
    def best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.scores[self.metric])


Score = Callable[[Mapping[str, Any]], tuple[Evaluation, bool]]
"""Evaluates with further settings, and says whether they leave the threshold free."""


def search(
    score: Score, space: Space, start: Mapping[str, Any], *, count: int, metric: str, seed: int, progress: Progress
) -> Search:
    """Up to `count` different trials, of which the first changes nothing. `start` is what the settings then are."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_AT_RANDOM)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    trials: list[Trial] = []
    known: dict[str, float] = {}

    def run(settings: Mapping[str, Any], shown: dict[str, Any]) -> Evaluation:
        began = time.perf_counter()
        found, free = score(settings)
        threshold, scores, curve = _swept(found.histogram, metric) if free else (None, found.pooled.scores(), [])
        trials.append(Trial(shown, threshold, scores, curve, time.perf_counter() - began))
        known[repr(shown)] = scores[metric]
        progress("Trials", len(trials), count)
        return found

    point = space.holding(start)
    untuned = run({}, point or {key: start.get(key) for key in space.distributions})
    if point:
        value = trials[0].scores[metric]
        study.add_trial(optuna.trial.create_trial(params=point, distributions=space.distributions, value=value))
    for _ in range(_DRAWS_PER_TRIAL * count * bool(space.distributions)):
        if len(trials) == count:
            break
        asked = study.ask(space.distributions)
        drawn = {key: _tidy(asked.params[key]) for key in space.distributions}
        if repr(drawn) not in known:
            run(drawn, drawn)
        study.tell(asked, known[repr(drawn)])
    return Search(metric, untuned, trials, _importance(study, len(trials)))


def _swept(histogram: NDArray[np.int64] | None, metric: str) -> tuple[float, dict[str, float], list[float]]:
    assert histogram is not None
    false_alarms, hits = np.cumsum(histogram[:, ::-1], axis=1)[:, ::-1].tolist()
    scores = [
        Confusion(hits[step], false_alarms[step], hits[0] - hits[step], false_alarms[0] - false_alarms[step]).scores()
        for step in range(1, SCORE_STEPS)
    ]
    curve = [one[metric] for one in scores]
    # Of equally good thresholds, the middle one is the safest elsewhere.
    tied = np.flatnonzero(np.equal(curve, max(curve)))
    best = int(tied[len(tied) // 2])
    return (best + 1) / SCORE_STEPS, scores[best], curve


def _importance(study: optuna.Study, count: int) -> dict[str, float]:
    if count < _FEWEST_FOR_IMPORTANCE or len({trial.value for trial in study.trials}) < 2:
        return {}
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
    return {
        key: float(share) for key, share in optuna.importance.get_param_importances(study, evaluator=evaluator).items()
    }


def _tidy(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
