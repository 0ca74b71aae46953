"""Which scenes a run learns from, and what their labels mean to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from landshift.datasets.scene import UNLABELLED, Scene
from landshift.imagery.bands import plain
from landshift.training.crops import ANY_KIND

_FEW_SCENES = 10
_BLOCK_PX = 256


def share_of(scenes: Sequence[Scene], fraction: float, seed: int) -> Iterator[Scene]:
    """That share of the pairs or, of a few, of their labelled blocks. With one seed, a larger share holds a smaller."""
    if fraction == 1:
        yield from scenes
        return
    if len(scenes) < _FEW_SCENES:
        scenes = [block for scene in scenes for block in _blocks(scene) if block.labelled.any()]
    order = np.random.default_rng(seed).permutation(len(scenes)).tolist()
    # One with change leads, or the smallest shares could teach nothing.
    order.insert(0, order.pop(next((at for at, index in enumerate(order) if scenes[index].changed.any()), 0)))
    yield from (scenes[index] for index in sorted(order[: max(1, round(fraction * len(scenes)))]))


def recoded(scene: Scene, names: Sequence[str], classes: Sequence[str]) -> Scene:
    """A scene whose label values have those `names`, for a network with those `classes`."""
    values = np.full(256, 1 if len(classes) == 2 else ANY_KIND, np.uint8)
    known = [*map(plain, classes)]
    for value, name in enumerate(map(plain, names)):
        if name in known:
            values[value] = known.index(name)
    values[[0, UNLABELLED]] = 0, UNLABELLED
    return replace(scene, label=values[scene.label])


def _blocks(scene: Scene) -> Iterator[Scene]:
    for top, left in product(*(range(0, length, _BLOCK_PX) for length in scene.label.shape)):
        block = np.s_[..., top : top + _BLOCK_PX, left : left + _BLOCK_PX]
        whole = max(scene.label.shape) <= _BLOCK_PX
        yield Scene(scene.before[block], scene.after[block], scene.label[block], scene.captions if whole else ())
