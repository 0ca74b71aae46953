"""What the tiler asks of anything that scores change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from landshift.analysis.classes import ChangeClass
from landshift.errors import SettingError
from landshift.imagery.pair import Pair, Patch
from landshift.progress import Progress

Settings = TypeVar("Settings", bound=BaseModel)

CODE_LICENCE = "Apache-2.0"


@dataclass(frozen=True)
class ModelInfo:
    name: str
    finds: str
    """What it looks for, as it reads after "no": "building change"."""
    sees: str
    """What it can and cannot see, in a sentence or two."""
    licence: str = CODE_LICENCE
    training_data: str | None = None
    bands: tuple[str, ...] = ()
    """Those that it cannot do without."""
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    sets_threshold: bool = False
    """Whether these settings decide the threshold, so that `tune` must not."""
    heavy: bool = False
    """Whether a process needs gigabytes, or the GPU, to run it."""
    edition: tuple[object, ...] = ()
    """What tells it from another of the same name and settings, such as one that was trained again."""


@dataclass(frozen=True)
class Plan:
    """How a fitted detector is run, and how its answers are read."""

    classes: tuple[ChangeClass, ...]
    threshold: float
    tile_px: int
    """A multiple of 128."""
    margin_px: int
    notes: tuple[str, ...] = ()
    settled: Mapping[str, Any] = field(default_factory=dict)
    """What settings that were left to the detector came to."""
    local: bool = True
    """Whether nothing beyond the margin bears on a pixel, so that part of a tile may be run alone."""


@dataclass(frozen=True)
class Prediction:
    score: NDArray[np.float32]
    """From 0 to 1, for each pixel of the patch."""
    kind: NDArray[np.uint8] | None = None
    """The class that each pixel has if it counts as changed; None if there is only class 1."""


class Fitted(Protocol):
    """A detector's state for one pair. It can be pickled, and used by many threads at once."""

    @property
    def plan(self) -> Plan: ...

    def predict(self, patch: Patch) -> Prediction: ...


class Detector(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def fit(self, pair: Pair) -> Fitted:
        """May use `pair.sample`, which covers the whole overlap whatever the area of interest."""


@runtime_checkable
class SlowToFit(Protocol):
    """A detector whose fitting is worth sharing among the workers, and showing."""

    def fit_with(self, pair: Pair, workers: int, progress: Progress) -> Fitted: ...


def fit_detector(detector: Detector, pair: Pair, workers: int, progress: Progress) -> Fitted:
    return detector.fit_with(pair, workers, progress) if isinstance(detector, SlowToFit) else detector.fit(pair)


def parse_settings(kind: type[Settings], given: Mapping[str, Any], model: str) -> Settings:
    if unknown := [key for key in given if key not in kind.model_fields]:
        if "points" in unknown:
            raise SettingError(f"--point is for --model anychange, not {model}. Leave out one of them.")
        known = ", ".join(kind.model_fields) or "none"
        raise SettingError(f"--set: {model} has no setting '{unknown[0]}'. Its settings are: {known}.")
    try:
        return kind.model_validate(dict(given))
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError(f"--set {first['loc'][0]}={first['input']}: {first['msg']}.") from error


def tile_px_for(band_count: int) -> int:
    """Smaller tiles for more bands, so that a tile takes about the same memory."""
    return 1024 if band_count <= 10 else 512 if band_count <= 40 else 256
