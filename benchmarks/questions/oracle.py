"""The expected figures, from change.tif alone. README.md gives the words of a statement."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage
from skimage.measure import label, regionprops

from benchmarks.questions.scene import PIXEL_M, SIDE_PX, ZONES

PIXEL_HA = PIXEL_M**2 / 10_000
HECTARES_IN = {"ha": 1, "acres": 0.40468564224, "km2": 100, "m2": 0.0001, "mi2": 258.9988110336, "px": PIXEL_HA}
CLASSES = {"loss": 1, "gain": 2, "other": 3}
UNOBSERVED = 255
ZONE_KEYS = {name.split()[0].lower().replace("north", "ridge"): name for name in ZONES}
SIDES = ("north", "south", "east", "west")
CORNERS = ("north-west", "north-east", "south-west", "south-east")
PLACES = (*ZONE_KEYS, *SIDES, *CORNERS, "centre")


@dataclass(frozen=True)
class Figure:
    """`kind` is area (in hectares), percent, count, length (in metres), ratio or name."""

    kind: str
    value: float | str


class Patch:
    def __init__(self, region):
        self.pixels = tuple(region.coords.T)
        self.centre = tuple(int(axis + 0.5) for axis in region.centroid)
        mask = np.pad(region.image, 1)
        sides = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1))
        # A pixel is a unit square, not a point: it adds 1/12 to each second moment.
        long, short = np.sqrt(12 * np.array(region.inertia_tensor_eigvals) + 1)
        self.area = region.area * PIXEL_HA
        self.core = np.count_nonzero(ndimage.distance_transform_edt(mask) > 3) * PIXEL_HA
        self.perimeter, self.length = sides * PIXEL_M, long * PIXEL_M
        self.elongation, self.compactness = long / short, 4 * np.pi * region.area / sides**2


def place_masks(place: str | None) -> list[np.ndarray]:
    """Each fair reading of a place: a side is a half or a third, a corner a quarter or a ninth."""
    if place in ZONE_KEYS:
        windows = [ZONES[ZONE_KEYS[place]]]
    elif place == "centre":
        windows = [(slice(cut, -cut),) * 2 for cut in (SIDE_PX // 3, SIDE_PX // 4)]
    elif place:
        windows = [
            tuple(
                slice(cut) if first in place else slice(-cut, None) if last in place else slice(None)
                for first, last in (("north", "south"), ("west", "east"))
            )
            for cut in (SIDE_PX // 2, SIDE_PX // 3)
        ]
    else:
        windows = [np.s_[:, :]]
    masks = [np.zeros((SIDE_PX, SIDE_PX), bool) for _ in windows]
    for mask, window in zip(masks, windows, strict=True):
        mask[window] = True
    return masks


class Oracle:
    def __init__(self, result: Path):
        with rasterio.open(result / "change.tif") as file:
            self.change = change = file.read(1)
        self.seen = change != UNOBSERVED
        self.changed = self.seen & (change > 0)

    def readings(self, statement: str) -> list[list[Figure]]:
        """For each fair reading of a statement, the figures that an answer must all hold."""
        measure, *words = statement.split()
        kind = next((word for word in words if word in CLASSES), None)
        place = next((word for word in words if word in PLACES), None)
        limits = [word for word in words if word[0] in "<>"]
        if unknown := set(words) - {kind, place, *limits, *HECTARES_IN, "half", "third"}:
            raise ValueError(f"Unknown words in '{statement}': {unknown}")
        chosen = self.change == CLASSES[kind] if kind else self.changed
        masks = place_masks(place)
        masks = masks[:1] if "half" in words else masks[1:] if "third" in words else masks
        if measure in ("most-zone", "least-zone", "most-part"):
            return self._leaders(measure, chosen)
        if measure == "by-class":
            return [[_area(mask & (self.change == value)) for value in (1, 2)] for mask in masks]
        if measure == "by-zone":
            return [[_area(chosen & place_masks(key)[0]) for key in ZONE_KEYS]]
        if not limits and measure in self._of_pixels(chosen, masks[0]):
            return [[figure] for mask in masks for figure in self._of_pixels(chosen, mask)[measure]]
        groups = [group for mask in masks for group in self._patches_in(chosen, mask)]
        return [found for group in groups for found in _of_patches(measure, _within(group, limits))]

    @cached_property
    def _patches(self) -> list[Patch]:
        return _find_patches(self.changed)

    def _patches_in(self, chosen: np.ndarray, mask: np.ndarray) -> list[list[Patch]]:
        """A patch is in a place if its centre is, if it reaches in, or for the piece that is."""
        patches = [patch for patch in self._patches if chosen[patch.pixels].mean() > 0.5]
        if mask.all():
            return [patches]
        centred = [patch for patch in patches if mask[patch.centre]]
        return [centred, [patch for patch in patches if mask[patch.pixels].any()], _find_patches(chosen & mask)]

    def _of_pixels(self, chosen: np.ndarray, mask: np.ndarray) -> dict[str, list[Figure]]:
        here, seen, unchanged = chosen & mask, self.seen & mask, (self.change == 0) & mask
        loss, gain = (_area(mask & (self.change == value)).value for value in (1, 2))
        return {
            "area": [_area(here)],
            "percent": [_percent(here, seen), _percent(here, mask)],
            "share": [_percent(here, self.changed if mask.all() else chosen)],
            "net": [Figure("area", abs(loss - gain))],
            "unchanged": [_area(unchanged)],
            "unchanged-percent": [_percent(unchanged, seen), _percent(unchanged, mask)],
            "unobserved": [_area(mask & ~seen)],
            "unobserved-percent": [_percent(mask & ~seen, mask)],
            "observed": [_area(seen)],
            "observed-percent": [_percent(seen, mask)],
            "extent": [_area(mask)],
        }

    def _leaders(self, measure: str, chosen: np.ndarray) -> list[list[Figure]]:
        """The place with most or least change, by area and by percent."""
        if measure == "most-part":
            splits = [[(key, place_masks(key)[cut]) for key in keys] for keys in (SIDES, CORNERS) for cut in (0, 1)]
        else:
            splits = [[(name, place_masks(key)[0]) for key, name in ZONE_KEYS.items()]]
        pick = min if measure == "least-zone" else max
        readings = []
        for split in splits:
            areas = {name: _area(chosen & mask) for name, mask in split}
            percents = {name: _percent(chosen & mask, self.seen & mask) for name, mask in split}
            for figures in (areas, percents):
                readings.append([Figure("name", pick((figure.value, name) for name, figure in figures.items())[1])])
        return readings


def _area(mask: np.ndarray) -> Figure:
    return Figure("area", np.count_nonzero(mask) * PIXEL_HA)


def _percent(part: np.ndarray, whole: np.ndarray) -> Figure:
    return Figure("percent", 100 * np.count_nonzero(part) / np.count_nonzero(whole))


def _find_patches(mask: np.ndarray) -> list[Patch]:
    return sorted(map(Patch, regionprops(label(mask, connectivity=2))), key=lambda patch: -patch.area)


def _within(patches: list[Patch], limits: list[str]) -> list[Patch]:
    for limit in limits:
        patches = [patch for patch in patches if (patch.area > float(limit[1:])) == (limit[0] == ">")]
    return patches


def _of_patches(measure: str, patches: list[Patch]) -> list[list[Figure]]:
    """The readings of one measure of some patches, which come largest first."""
    if not patches:
        return [[Figure("count", 0)]]
    areas = [patch.area for patch in patches]
    if measure[:3] == "top":
        return [[Figure("area", area) for area in areas[: int(measure[3:])]]]
    if measure == "where":
        masks = {key: place_masks(key) for key in (*CORNERS, "centre")}
        return [[Figure("name", key)] for key in masks if any(mask[patches[0].centre] for mask in masks[key])]
    roads = [patch for patch in patches if patch.elongation > 3]
    core = sum(patch.core for patch in patches)
    kind, *values = {
        "area": ("area", sum(areas)),
        "count": ("count", len(patches)),
        "largest": ("area", areas[0]),
        "second": ("area", areas[:2][-1]),
        "smallest": ("area", areas[-1]),
        "mean": ("area", np.mean(areas)),
        "median": ("area", np.median(areas)),
        "perimeter": ("length", sum(patch.perimeter for patch in patches)),
        "largest-perimeter": ("length", patches[0].perimeter),
        "compactness": ("ratio", *(f([patch.compactness for patch in patches]) for f in (np.mean, np.median))),
        "elongation": ("ratio", *(f([patch.elongation for patch in patches]) for f in (np.mean, np.median))),
        "roads": ("count", len(roads)),
        "road-area": ("area", sum(patch.area for patch in roads)),
        "road-length": ("length", sum(patch.length for patch in roads)),
        "core": ("percent", 100 * core / sum(areas)),
        "edge": ("percent", 100 - 100 * core / sum(areas)),
        "core-area": ("area", core),
        "edge-area": ("area", sum(areas) - core),
    }[measure]
    return [[Figure(kind, value)] for value in values]
