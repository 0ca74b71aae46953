"""What is said with an estimate: its sentence, its method, and where it should be read with care."""

from collections.abc import Sequence

import numpy as np

from landshift.analysis.classes import UNCHANGED
from landshift.analysis.estimator import ALLOWED_ERRORS, Flags
from landshift.analysis.sentence import Amount, capitalised, counted, listed, percent
from landshift.assessment.evidence import Evidence
from landshift.assessment.figures import ANY_CHANGE, Figures
from landshift.assessment.labels import SOME_CHANGE
from landshift.results.estimate import ClassEstimate

_MOST_NAMED = 5
_WORTH_MENTIONING = 1.1


def caption(figures: Figures, change: ClassEstimate, classes: Sequence[ClassEstimate], points: int) -> str:
    basis, result = f"95% confidence, from {counted(points, 'checked point')}", figures.census.strata.map.result
    if UNCHANGED in figures.values:
        finds = result.summary.model.finds if result else ""
        subject = capitalised(finds) if finds.endswith(" change") and finds != "spectral change" else "Change"
        said = f"{subject} is estimated at {change.estimated} ({basis}); the map shows {change.mapped}."
    else:
        said = f"The estimates ({basis}) are {listed([f'{item.estimated} of {item.name}' for item in classes])}."
    unobserved = figures.unobserved()
    amount = Amount("", unobserved["unobserved_px"], unobserved["unobserved_ha"])
    return said + f" This leaves out {amount} that could not be observed." * bool(amount.px)


def method(figures: Figures) -> str:
    design = figures.design
    strata = ["the map's classes", *[f"a buffer of {design.buffer_px} px around change"] * bool(design.buffer_px)]
    said = (
        "The method is the stratified estimator of Olofsson et al. (2014), "
        f"with {listed(strata)} as strata{', in each zone' * design.per_zone}."
    )
    allowance = (
        f" Since errors are rare, the intervals allow for {ALLOWED_ERRORS} more of them than the sample shows, "
        "which makes them wider than the paper's."
    )
    return said + allowance * bool(figures.doubted.any())


def cautions(figures: Figures, evidence: Evidence) -> list[str]:
    said = []
    if (faultless := figures.sampled & (figures.errors == 0)).any():
        said.append(
            f"No error was found in {named_strata(figures, faultless)}. The paper's formula gives such a stratum no "
            "variance, so the intervals allow for errors that the sample may have missed."
        )
    if figures.thin.any():
        said.append(
            f"There are too few points to measure the error in {named_strata(figures, figures.thin)}. "
            "The whole of that ground is added to each interval."
        )
    return said + _rare_errors(figures) + _vague_labels(figures, evidence)


def named_strata(figures: Figures, which: Flags) -> str:
    """The largest first."""
    numbers = sorted(np.flatnonzero(which), key=lambda number: -figures.area[number])
    names = []
    for number in numbers[:_MOST_NAMED]:
        record = figures.census.record(figures.strata[number], figures.design, figures.sizes, None, 0)
        zone = f" in {record.zone}" if record.zone else ""
        names.append(f"'{record.name}'{zone} ({counted(figures.points[number], 'point')})")
    return listed(names + [f"{len(numbers) - _MOST_NAMED:,} more"] * (len(numbers) > _MOST_NAMED))


def _rare_errors(figures: Figures) -> list[str]:
    """Where the paper's interval is given, and rests on so few points that it may be too narrow."""
    wider = []
    for value in figures.values:
        given, careful = (
            figures.sample.total(figures.labels == value, doubted=doubted)
            for doubted in (figures.doubted, figures.sampled)
        )
        if careful.ci95 > _WORTH_MENTIONING * given.ci95 and value != UNCHANGED:
            amount = Amount("", round(careful.ci95), figures.sizes.hectares(careful.ci95))
            wider.append(f"± {amount} for {figures.name(value)}")
    return [
        "The paper's formula gives a stratum little or no variance for a class that few or none of its points have. "
        f"Allowing for {ALLOWED_ERRORS} unseen errors, the intervals would be {listed(wider)}."
    ] * bool(wider)


def _vague_labels(figures: Figures, evidence: Evidence) -> list[str]:
    if figures.is_binary:
        vague, changed = (int(np.count_nonzero(each)) for each in (evidence.labels == SOME_CHANGE, evidence.labels))
        return [
            f"Of {counted(changed, 'label')} of change, {vague:,} name no class, so all classes of change are "
            f"estimated as one, with the value {ANY_CHANGE}."
        ]
    changes = set(evidence.labels.tolist()) - {UNCHANGED}
    others = (figures.mapped > ANY_CHANGE) & (figures.labels == ANY_CHANGE)
    if changes != {ANY_CHANGE} or not (others.any() and evidence.by_number):
        return []
    share = figures.sample.weights @ others / (figures.sample.weights @ (figures.labels == ANY_CHANGE))
    return [
        f"Every change is labelled {ANY_CHANGE}, which is '{figures.name(ANY_CHANGE)}', though the map gives "
        f"{percent(100 * share)} of it another class of change. If {ANY_CHANGE} stands for any change, only the "
        "figures for all change hold: write 'change' in its place."
    ]
