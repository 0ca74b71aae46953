"""Splits that share no ground: whole scenes dealt out, or blocks of a scene with a gap between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from landshift.datasets.blocks import Cut, LabelledGround, squares, strips
from landshift.datasets.example import Example, Split
from landshift.datasets.leaks import find_leaks
from landshift.datasets.listing import scenes_by_name
from landshift.datasets.survey import Survey
from landshift.datasets.traces import Trace
from landshift.errors import DatasetError

Method = Literal["auto", "scene", "block"]
GAP_PX = 32

# With fewer scenes, one that is held out costs too many labels and says too little about the rest.
_ENOUGH_SCENES = 8
_LEAST_SIDE_TO_CUT_PX = 320
_DEALS = 64


@dataclass(frozen=True)
class Division:
    splits: dict[str, Split]
    how: str
    """As it reads after "split"."""


def divide(
    survey: Survey,
    traces: Sequence[Trace],
    shares: Mapping[str, float],
    *,
    by: Method = "auto",
    gap_px: int = GAP_PX,
    block_px: int | None = None,
    seed: int = 0,
) -> Division:
    """`shares` names the splits, the training split first. Each gets some of the change."""
    links = [(leak.first, leak.second) for leak in find_leaks(traces, traces)]
    on_ground = _joined(links, len(traces))
    scenes = _joined([*links, *enumerate(scenes_by_name([trace.example.name for trace in traces]))], len(traces))
    changed = survey.pixels[:, 1:-1].sum(axis=1)
    can_deal = len(set(scenes[changed > 0] if changed.any() else scenes)) >= len(shares)
    groups: list[list[Trace]] = [[] for _ in range(on_ground.max() + 1)]
    for trace, group in zip(traces, on_ground, strict=True):
        groups[group].append(trace)
    can_cut = not any(trace.example.captions for trace in traces) and all(map(_on_one_grid, groups))
    if by == "auto":
        large = max(max(trace.frame.shape) for trace in traces) >= _LEAST_SIDE_TO_CUT_PX
        few = scenes.max() + 1 < _ENOUGH_SCENES
        by = "block" if block_px or (can_cut and (not can_deal or (few and large))) else "scene"
    random, wanted = np.random.default_rng(seed), np.array(list(shares.values()))
    if by == "scene":
        if not can_deal:
            raise DatasetError(
                f"{survey.files} has too few separate scenes with change for {len(shares)} splits: pairs that overlap "
                "count as one. Add scenes, or give whole pairs, not crops of them, and split --by block."
            )
        dealt = _deal(scenes, survey.pixels[:, :-1].sum(axis=1), changed, wanted, random)
        placed = list(zip(survey.files.examples, dealt.tolist(), strict=True))
        return _division(survey.files, placed, shares, "by scene")
    if not can_cut:
        raise DatasetError(
            f"{survey.files} cannot be cut into blocks: it has captions, or overlapping pairs on different grids. "
            "Split it --by scene."
        )
    grounds = [LabelledGround.read(survey, group) for group in groups]
    if block_px is None:
        cuts = [strips(ground, wanted, gap_px) for ground in grounds]
    else:
        cuts = _dealt_squares(grounds, block_px, gap_px, wanted, random)
    placed = [
        (replace(trace.example, name=f"{trace.example.name}_{window.row}_{window.col}", window=window), split)
        for group, cut in zip(groups, cuts, strict=True)
        for window, split in cut
        for trace in group
    ]
    return _division(survey.files, placed, shares, f"by block, with gaps of {gap_px} px")


def _division(files: Split, placed: list[tuple[Example, int]], shares: Mapping[str, float], how: str) -> Division:
    splits = {
        name: replace(files, name=name, examples=tuple(example for example, split in placed if split == position))
        for position, name in enumerate(shares)
    }
    if empty := [name for name, split in splits.items() if not split.examples]:
        raise DatasetError(
            f"{files} is too small to give a {empty[0]} split. Add pairs, or use smaller blocks or gaps."
        )
    return Division(splits, how)


def _dealt_squares(
    grounds: list[LabelledGround], block_px: int, gap_px: int, wanted: NDArray[np.float64], random: np.random.Generator
) -> list[Cut]:
    blocks = [squares(ground, block_px, gap_px) for ground in grounds]
    sums = np.array([ground.sums(block) for ground, own in zip(grounds, blocks, strict=True) for block in own]).reshape(
        -1, 2
    )
    dealt = iter(_deal(np.arange(len(sums)), sums[:, 0], sums[:, 1], wanted, random).tolist())
    return [[(block, next(dealt)) for block in own] for own in blocks]


def _deal(
    groups: NDArray[np.int64],
    labelled: NDArray[np.int64],
    changed: NDArray[np.int64],
    wanted: NDArray[np.float64],
    random: np.random.Generator,
) -> NDArray[np.int64]:
    """The split of each item: the best of some random deals of whole groups, by its shares of ground and change."""
    sizes, changes = (np.bincount(groups, np.maximum(weights, 1e-9)) for weights in (labelled, changed))
    count = len(sizes)
    if count < len(wanted):
        return np.zeros(len(groups), np.int64)
    # Each of the later splits takes at least one group.
    taken = np.maximum(np.round(wanted[1:] * count), 1).astype(int)
    taken = np.minimum(taken, max((count - 1) // len(taken), 1)) if taken.sum() >= count else taken
    hand = np.repeat(np.arange(len(wanted)), [count - taken.sum(), *taken])

    def misfit(deal: NDArray[np.int64]) -> float:
        got = (np.bincount(deal, weights) / weights.sum() for weights in (sizes, changes))
        return sum(float(np.abs(np.log(shares / wanted)).sum()) for shares in got)

    return min((random.permutation(hand) for _ in range(_DEALS)), key=misfit)[groups]


def _joined(links: Sequence[tuple[int, int]], count: int) -> NDArray[np.int64]:
    """For each item, the number of the group that the links put it in."""
    ends = np.array(links, np.int64).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(links)), tuple(ends)), (count, count)), directed=False)[1]


def _on_one_grid(group: list[Trace]) -> bool:
    """Whether a cut through the first falls on the same ground in them all."""
    first = group[0]
    return all(trace.grid.placed and (trace.grid, trace.frame) == (first.grid, first.frame) for trace in group[1:])
