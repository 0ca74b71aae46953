"""From the rows of a reference file to the points that can be used, each in its stratum."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import counted, percent
from landshift.assessment.census import Census, Design
from landshift.assessment.labels import CANNOT_TELL, UNLABELLED, read_labels
from landshift.assessment.reference import Reference
from landshift.assessment.strata import NEAR, Stratum
from landshift.errors import TableError

BY_CLASS = Design(buffer_px=0, per_zone=False)
_BEYOND_CHANCE = 1e-5
# A sample of ours numbers its points, and has at least this many in the buffer, and beyond it.
_LEAST_NEAR, _LEAST_FAR = 20, 100

_LEFT_OUT = {
    "unobserved": "{} on ground that was not observed, or outside the area of interest.",
    "unlabelled": "{} without a label. That is sound only if the others were labelled in a random order.",
    "cannot_tell": "{} marked 'cannot tell'. Such points are taken to be like the rest of their stratum.",
    "repeated": "{} that repeated another row.",
}


@dataclass(frozen=True)
class Evidence:
    design: Design
    is_ours: bool
    """Whether `sample` drew the points."""
    cells: list[Stratum]
    """Where in the census each point lies."""
    labels: NDArray[np.intp]
    by_number: bool
    """Whether classes are given as values, as a mask has them."""
    pixel_area: NDArray[np.float64]
    left_out: dict[str, int]
    cautions: list[str]

    @classmethod
    def of(cls, reference: Reference, census: Census) -> Self:
        design, cautions = confirmed_design(reference, census)
        mapped = {cell.value for cell in census.sizes.observed}
        labels, path = read_labels(reference.table, census.strata.map, mapped), reference.table.path
        if (labels == UNLABELLED).all():
            raise TableError(
                f"{path} has no labels yet. Fill in its reference column, or use the Check page of `landshift serve`."
            )
        if (labels == UNLABELLED).any() and UNCHANGED in mapped and not (labels == UNCHANGED).any():
            raise TableError(
                f"{path} has empty cells under reference, and no point labelled 'no change'. "
                "An empty cell is a point not yet looked at: write 0 or 'no change' wherever you saw none."
            )
        unobserved = np.array([cell.kind == UNOBSERVED for cell in census.cells])
        repeated = _repeats(reference, labels)
        if repeated.any() and reference.design is None:
            # Another tool may have drawn with replacement.
            cautions.append(
                f"{counted(repeated.sum(), 'row')} repeated a pixel. Each counts: remove any that are copies."
            )
            repeated[:] = False
        reasons = np.select([unobserved, labels == UNLABELLED, labels == CANNOT_TELL, repeated], list(_LEFT_OUT), "")
        left_out = {reason: int(np.count_nonzero(reasons == reason)) for reason in _LEFT_OUT}
        cautions += [f"Left out: {_LEFT_OUT[why].format(counted(n, 'point'))}" for why, n in left_out.items() if n]
        used = np.flatnonzero(reasons == "")
        cells, is_ours = [census.cells[position] for position in used], reference.design is not None
        by_number = any(text.startswith("1") for text in reference.table.texts("reference"))
        return cls(design, is_ours, cells, labels[used], by_number, census.pixel_area[used], left_out, cautions)


def confirmed_design(reference: Reference, census: Census) -> tuple[Design, list[str]]:
    """How the points were drawn, as far as the map bears it out."""
    if reference.design is not None:
        _check_codes(reference, census, reference.design)
        return reference.design, []
    _check_classes(reference, census)
    sizes = census.sizes.merged(Design(census.strata.buffer_px, False).stratum)
    near_px, far_px = (sum(px for one, px in sizes.px.items() if one.kind == kind) for kind in (NEAR, UNCHANGED))
    near, far = (sum(cell.kind == kind for cell in census.cells) for kind in (NEAR, UNCHANGED))
    if not near or bdtrc(near - 1, near + far, share := near_px / (near_px + far_px)) > _BEYOND_CHANCE:
        return BY_CLASS, []
    crowded = (
        f"Of the points on unchanged ground, {percent(100 * near / (near + far))} lie within {census.strata.buffer_px} "
        f"px of mapped change, where {percent(100 * share)} of that ground does, so they were not drawn evenly."
    )
    advice = "If `landshift sample` wrote the file, restore its stratum column."
    if reference.table.position("point") is None or near < _LEAST_NEAR or far < _LEAST_FAR:
        return BY_CLASS, [f"{crowded} The estimate holds only for points drawn at random in each class. {advice}"]
    return Design(census.strata.buffer_px, False), [f"{crowded} That buffer was made a stratum. {advice}"]


def _check_codes(reference: Reference, census: Census, design: Design) -> None:
    codes, table = census.sizes.merged(design.stratum).codes(design), reference.table
    if not set(reference.strata) & set(codes.values()):
        raise TableError(
            f"{table.path} was drawn from another map than {census.strata.map.label}, or from another threshold"
            f"{' or other zones' if design.per_zone else ''}. Its points were chosen by that map's classes: give that "
            "result, since the estimated area does not depend on the map, or draw a new sample."
        )
    for row, code, cell in zip(table.rows, reference.strata, census.cells, strict=True):
        if code != codes.get(design.stratum(cell)):
            raise table.fault(
                row,
                "the point does not lie in its stratum. Its coordinates were rounded or changed, or one column was "
                "sorted without the others. Restore x, y and stratum; the same seed draws the same points again.",
            )


def _check_classes(reference: Reference, census: Census) -> None:
    """Another tool's strata can be used only if they are the map's classes, since their areas are not known."""
    strata: dict[int, str] = {}
    for row, name, cell in zip(reference.table.rows, reference.strata, census.cells, strict=True):
        if name and cell.kind != UNOBSERVED:
            is_taken = cell.value not in strata and name in strata.values()
            if is_taken or strata.setdefault(cell.value, name) != name:
                raise reference.table.fault(
                    row,
                    f"the stratum {name[:30]!r} is not the map's class there ({census.strata.map.name(cell.value)}), "
                    "so its area is unknown. Give the map that the points were drawn from, or draw them with "
                    "`landshift sample`.",
                )


def _repeats(reference: Reference, labels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The labelled rows whose pixel an earlier one has."""
    first: dict[tuple[int, ...], int] = {}
    repeated, rows = np.zeros(len(labels), bool), reference.table.rows
    for position in np.flatnonzero((labels != UNLABELLED) & (labels != CANNOT_TELL)).tolist():
        earlier = first.setdefault(tuple(reference.places[position].tolist()), position)
        if reference.design and labels[earlier] != labels[position]:
            message = f"the point is also on line {rows[earlier].line}, with another label. Keep one of them."
            raise reference.table.fault(rows[position], message)
        repeated[position] = earlier != position
    return repeated
