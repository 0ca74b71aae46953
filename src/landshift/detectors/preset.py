"""A detector with the settings and threshold that `tune` chose."""

from dataclasses import dataclass, replace

from landshift.bundles.preset import PresetCard
from landshift.detectors.protocol import Detector, Fitted, Plan, Prediction, fit_detector
from landshift.imagery.pair import Pair, Patch
from landshift.progress import Progress, silent


class Preset:
    def __init__(self, card: PresetCard, detector: Detector) -> None:
        self.card, self._detector = card, detector
        info = detector.info
        sees = f"{info.sees} It is {info.name}, tuned on {card.tuned_on}."
        self.info = replace(
            info, name=card.name, sees=sees, scores=card.scores, edition=(*info.edition, card.threshold)
        )

    def fit(self, pair: Pair) -> Fitted:
        return self.fit_with(pair, 1, silent)

    def fit_with(self, pair: Pair, workers: int, progress: Progress) -> Fitted:
        fitted = fit_detector(self._detector, pair, workers, progress)
        if self.card.threshold is None or self.info.sets_threshold:
            return fitted
        return _Refitted(replace(fitted.plan, threshold=self.card.threshold), fitted)


@dataclass(frozen=True)
class _Refitted:
    plan: Plan
    fitted: Fitted

    def predict(self, patch: Patch) -> Prediction:
        return self.fitted.predict(patch)
