"""A split in memory, as the 8-bit pictures that `detect` would show a network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from landshift.datasets.labels import find_change_value, read_label
from landshift.datasets.layout import Example, Split, find_split
from landshift.datasets.scene import Scene
from landshift.detectors.feed import Feed
from landshift.errors import DatasetError
from landshift.imagery.bands import usual_bands
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, open_pair
from landshift.progress import Progress, silent


@dataclass(frozen=True)
class LoadedSplit:
    files: Split
    bands: tuple[str, ...]
    change_value: int
    scenes: list[Scene]


def load_split(
    dataset: Path, name: str, bands: Sequence[str] | None = None, progress: Progress = silent
) -> LoadedSplit:
    """Without `bands`, those of the first pair are read from all."""
    split = find_split(dataset, name)
    change_value = find_change_value(split)
    names, scenes = tuple(bands or ()), list[Scene]()
    for example in split.examples:
        with open_pair(example.before, example.after, Reading()) as pair:
            names = names or usual_bands(pair.bands)
            scenes.append(_read_scene(pair, names, example, change_value))
        progress(f"Reading {name}", len(scenes), len(split.examples))
    if not any(scene.changed.any() for scene in scenes):
        raise DatasetError(
            f"All the change in {split.folder} lies where the images have no data. Check their fill value."
        )
    return LoadedSplit(split, names, change_value, scenes)


def refuse_shared_scenes(training: LoadedSplit, validation: LoadedSplit) -> None:
    """A copy of a training pair would flatter the validation score."""
    seen = {
        _fingerprint(scene): example
        for scene, example in zip(training.scenes, training.files.examples, strict=True)
        if scene.changed.any()  # blank tiles are alike by nature
    }
    for scene, example in zip(validation.scenes, validation.files.examples, strict=True):
        if twin := seen.get(_fingerprint(scene)):
            raise DatasetError(
                f"{example.before} and its later date are the same images as {twin.before} and its. "
                "Keep each pair in one split only."
            )


def _read_scene(pair: Pair, bands: tuple[str, ...], example: Example, change_value: int) -> Scene:
    if missing := [band for band in bands if band not in pair.bands]:
        raise DatasetError(
            f"{example.before} and its later date have no band {', '.join(missing)}, only {', '.join(pair.bands)}. "
            "Give every pair the same bands, or choose among them with bands under [model] in the recipe."
        )
    pair = replace(pair, bands=bands)
    patch = pair.read(pair.grid.window)
    changed = read_label(example.label, change_value, patch.window.shape)
    if not patch.observed.any():
        blank = np.zeros(patch.before.shape, np.uint8)
        return Scene(blank, blank, (changed & patch.observed).view(np.uint8))
    before, after = Feed.fit(replace(pair, sample=(patch,)), bands, None).eight_bit(patch)
    return Scene(before, after, (changed & patch.observed).view(np.uint8))


def _fingerprint(scene: Scene) -> frozenset[bytes]:
    return frozenset(hashlib.sha256(date.tobytes()).digest() for date in (scene.before, scene.after))
