"""What mattered: the course of the search, each setting's importance, and the score against each."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from landshift.evaluation.metrics import SCORE_TITLES
from landshift.experiments.tune.search import Search
from landshift.experiments.tune.space import Space
from landshift.results.rasters import SCORE_STEPS

_ACROSS = 3
_TRIAL, _BEST, _UNTUNED = "#1e78c8", "#e0163c", "#666666"


def plot_search(found: Search, space: Space, title: str) -> Figure:
    best, metric = found.best, found.metric
    values = [trial.scores[metric] for trial in found.trials]
    count = (len(values) > 1) + bool(found.importance) + bool(best.by_threshold) + len(space.distributions)
    down, across = math.ceil(count / _ACROSS), min(count, _ACROSS)
    figure = Figure(figsize=(max(4 * across, 7), 3 * down + 0.8), layout="constrained")
    figure.suptitle(title, wrap=True)
    panels = (figure.add_subplot(down, across, position + 1) for position in range(count))

    def scored(label: str, places: list[Any], chosen: Any, line: list[float] | None = None) -> Axes:
        axes = next(panels)
        axes.plot(places, line or values, "-" if line else "o", color=_TRIAL, alpha=0.7)
        axes.plot([chosen], [best.scores[metric]], "*", color=_BEST, markersize=13, label="chosen")
        axes.axhline(found.untuned.pooled.scores()[metric], color=_UNTUNED, linestyle="--", label="before tuning")
        axes.set(xlabel=label, ylabel=SCORE_TITLES[metric])
        axes.grid(alpha=0.25)
        return axes

    if found.importance:
        axes = next(panels)
        axes.barh(list(found.importance)[::-1], list(found.importance.values())[::-1], color=_TRIAL)
        axes.set(xlabel="importance (PED-ANOVA)")
    if len(values) > 1:
        numbers = list(range(1, len(values) + 1))
        axes = scored("trial", numbers, found.trials.index(best) + 1)
        axes.step(numbers, np.maximum.accumulate(values), where="post", color=_BEST, linewidth=1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if best.by_threshold:
        steps = [step / SCORE_STEPS for step in range(1, SCORE_STEPS)]
        axes = scored("threshold, with the chosen settings", steps, best.threshold, best.by_threshold)
    for key, distribution in space.distributions.items():
        places = [trial.settings[key] for trial in found.trials]
        if not all(isinstance(place, int | float) for place in places):
            places = list(map(str, places))
        axes = scored(key, places, places[found.trials.index(best)])
        if getattr(distribution, "log", False):
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure
