"""Which model runs, and what a second one makes of the pair."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import OTHER_CHANGE, UNCHANGED, UNOBSERVED, VEGETATION_LOSS
from landshift.detectors.network import Network
from landshift.detectors.protocol import Detector, Fitted, fit_detector
from landshift.detectors.registry import open_detector
from landshift.detectors.spectral.detector import Spectral
from landshift.errors import ModelError
from landshift.imagery.bands import RGB
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import prepare
from landshift.imagery.raster import open_raster
from landshift.progress import Progress, silent

COARSEST_FOR_BUILDINGS_M = 2.0
NETWORK_TOLERANCE_PX = 2.5

_FOREST_M = (9, 33)
_TRY_FOREST = " (for tropical forest, also try --model forest, which has been scored only on composed pairs)"

# Change is "large" where it is solid over a square this wide, and makes up this much of the sample.
_SOLID_PX = 21
_LARGE_SHARE = 0.004
_FEWEST_FOR_A_SPOT_CHECK = 2500
# The ground around a mapped building goes with it. But a network can take a bare clearing for a
# roof, so lost vegetation that is solid over a square wider than a house is mentioned all the same.
_GROUNDS_PX = 21
_WIDER_THAN_A_HOUSE_PX = 51


@dataclass(frozen=True)
class Choice:
    detector: Detector
    because: str | None = None
    """Why `auto` took it."""

    @property
    def least_shift_px(self) -> float:
        """The smallest shift between the dates that is worth correcting."""
        # A network copes with a little, and then gives the same mask in either order of the dates.
        return NETWORK_TOLERANCE_PX if isinstance(self.detector, Network) else 0

    def fit(
        self, pair: Pair, *, coregister: bool = True, workers: int = 1, progress: Progress = silent
    ) -> tuple[Pair, Fitted]:
        """The pair prepared for the detector, and the detector fitted to it."""
        least_shift_px = self.least_shift_px if coregister else math.inf
        pair = prepare(pair, extra_bands=self.detector.info.bands, least_shift_px=least_shift_px, workers=workers)
        return pair, fit_detector(self.detector, pair, workers, progress)

    def __str__(self) -> str:
        info = self.detector.info
        return f"Model: {info.name}{f', because {self.because}' if self.because else ''}. {info.sees}"


def is_auto(model: str | os.PathLike[str]) -> bool:
    return isinstance(model, str) and model.lower() == "auto"


def choose(
    pair: Pair,
    model: str | os.PathLike[str],
    settings: Mapping[str, Any],
    *,
    device: str = "auto",
    for_forest: bool = False,
) -> Choice:
    name, because = _automatic(pair, for_forest) if is_auto(model) else (model, None)
    detector = open_detector(name, settings, device)
    require_bands(pair, detector.info.name, detector.info.bands)
    return Choice(detector, because)


def require_bands(pair: Pair, model: str, bands: tuple[str, ...]) -> None:
    if missing := [band for band in bands if band not in pair.bands]:
        raise ModelError(
            f"{model} needs the bands {', '.join(missing)}, but {pair.before.label} and {pair.after.label} share only "
            f"{', '.join(pair.bands[:13])}. Name the bands with --bands, or use --model spectral."
        )


def _automatic(pair: Pair, for_forest: bool) -> tuple[str, str]:
    size = pair.pixel_size_m
    if for_forest:
        return "spectral", "a baseline forest map was given"
    if size is not None and round(size, 2) > COARSEST_FOR_BUILDINGS_M:
        suits_forest = set(RGB) <= set(pair.bands) and _FOREST_M[0] <= size <= _FOREST_M[1]
        return "spectral", f"pixels of {size:.3g} m are too coarse to show buildings{_TRY_FOREST * suits_forest}"
    if size is None and set(pair.bands) == set(RGB):
        return "buildings", "the images are RGB, of unknown pixel size"
    if size is not None and set(RGB) <= set(pair.bands):
        return "buildings", f"the images are RGB with pixels of {size:.2g} m"
    return "spectral", "the images are not plain RGB"


def may_miss_change(model: str, chosen_because: str | None) -> bool:
    """Whether `auto` took a model that looks for one kind of change, which the user may not expect."""
    return chosen_because is not None and model != "spectral"


def missed_change(pair: Pair, change_file: Path) -> str | None:
    """The kind of large change that `spectral` sees in the sample and the map does not have, if any."""
    # A rough fit serves to spot solid change, and a full one would be a quarter of a small pair's time.
    spectral = Spectral({}, fit_pixels=max(math.prod(pair.grid.window.shape) // 50, _FEWEST_FOR_A_SPOT_CHECK)).fit(pair)
    by_class, observed = np.zeros(256, np.int64), 0
    with open_raster(change_file) as mapped:
        for patch in pair.sample:
            change = mapped.read([1], patch.window)[0]
            observed += int(np.count_nonzero(change != UNOBSERVED))
            prediction = spectral.predict(patch)
            kind = np.full(change.shape, OTHER_CHANGE.value) if prediction.kind is None else prediction.kind
            found = (prediction.score >= spectral.plan.threshold) & (change != UNOBSERVED)
            explained = cv2.dilate((change != UNCHANGED).view(np.uint8), np.ones((_GROUNDS_PX,) * 2, np.uint8)) > 0
            large = _solid(found & ~explained, _SOLID_PX)
            large |= _solid(found & (kind == VEGETATION_LOSS.value), _WIDER_THAN_A_HOUSE_PX)
            by_class += np.bincount(kind[large], minlength=256)
    if by_class.sum() <= _LARGE_SHARE * observed:
        return None
    leading = [
        item for item in spectral.plan.classes if item != OTHER_CHANGE and by_class[item.value] > by_class.sum() / 2
    ]
    return leading[0].name if leading else "change of another kind"


def _solid(mask: NDArray[np.bool_], side_px: int) -> NDArray[np.bool_]:
    """Natural ground changes unevenly, so pinholes are closed before solidity is judged."""
    closed = cv2.medianBlur(mask.view(np.uint8), 5)
    return cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((side_px, side_px), np.uint8)) > 0
