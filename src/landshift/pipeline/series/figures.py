"""From what was counted to the figures, the sentence and the warnings of a series."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from landshift.analysis.classes import UNCHANGED, UNOBSERVED, ChangeClass
from landshift.analysis.sentence import Amount, capitalised, listed, noun, percent
from landshift.analysis.tally import CHANGED, OBSERVED, Tally
from landshift.imagery.ground import M2_PER_HA
from landshift.pipeline.series.maps import Totals
from landshift.pipeline.series.record import STEPS_FOLDER, DateFigures, Extent, StepRecord
from landshift.pipeline.series.stack import Stack
from landshift.pipeline.series.steps import Step
from landshift.results.summary import ClassFigures

_MOST_STEPS_NAMED = 3


@dataclass(frozen=True)
class SeriesFigures:
    stack: Stack
    steps: Sequence[Step]
    totals: Totals
    legend: Sequence[ChangeClass]
    classes: Sequence[ChangeClass]

    def summary_fields(self) -> dict[str, Any]:
        whole = self.totals.by_date
        states: dict[str, slice | int] = {"changed": CHANGED, "unchanged": UNCHANGED, "unobserved": UNOBSERVED}
        dates = [self._date(number) for number in range(len(self.legend))]
        return {
            "caption": self._sentence(dates),
            **{f"{name}_{unit}": size for name, part in states.items() for unit, size in self._extent(whole, part)},
            "changed_percent": whole.percent(CHANGED, OBSERVED),
            "classes": self._by_class(_taken(self.steps)),
            "partly_watched": self._extent(self.totals.partly_watched, UNCHANGED),
            "dates": dates,
            "steps": [
                StepRecord(
                    before=self.legend[step.before].name,
                    after=self.legend[step.after].name,
                    folder=f"{STEPS_FOLDER}/{step.result.folder.name}",
                    compared=self._extent(step.taken, OBSERVED),
                    changed=self._extent(step.taken, CHANGED),
                    reused=step.reused,
                )
                for step in self.steps
            ],
        }

    def warnings(self) -> list[str]:
        """Each of the steps' once, with the steps that it is about."""
        used = {number for step in self.steps for number in (step.before, step.after)}
        warnings = [
            f"{date.image.label} ({date.period.label}) saw no ground to compare, for cloud or gaps, and went unused."
            for number, date in enumerate(self.stack.dates)
            if number not in used
        ]
        where = defaultdict(list)
        for step in self.steps:
            for warning in step.result.summary.warnings:
                where[warning].append(f"{self.legend[step.before].name} to {self.legend[step.after].name}")
        for warning, names in where.items():
            if len(names) == len(self.steps):
                warnings.append(warning)
            else:
                some = listed(names) if len(names) <= _MOST_STEPS_NAMED else f"{len(names)} of the steps"
                warnings.append(f"In {some}: {warning}")
        return warnings

    def _date(self, number: int) -> DateFigures:
        own = [step for step in self.steps if step.after == number]
        earlier = _taken(step for step in self.steps if step.after < number)
        whole, new = self.totals.by_date, _taken(own)
        px = int(whole.px.sum() - earlier.px[CHANGED].sum() - new.px.sum())
        m2 = whole.m2.sum() - earlier.m2[CHANGED].sum() - new.m2.sum() if px else 0
        return DateFigures(
            value=number,
            date=self.legend[number].name,
            path=self.stack.dates[number].image.label,
            colour=self.legend[number].colour,
            new=self._extent(new, CHANGED),
            classes=self._by_class(new),
            after_gap=self._extent(_taken(step for step in own if step.before < number - 1), CHANGED),
            cumulative=self._extent(earlier + new, CHANGED),
            cumulative_at_most=self._extent(_taken(step for step in self.steps if step.before < number), CHANGED),
            not_compared=Extent(px=px, ha=self._hectares(m2)) if number else None,
        )

    def _sentence(self, dates: Sequence[DateFigures]) -> str:
        whole, finds = self.totals.by_date, self.steps[0].result.summary.model.finds
        start, end = min(step.before for step in self.steps), self.steps[-1].after
        span = f"from {dates[start].date} to {dates[end].date}"
        if not whole.px[CHANGED].any():
            sentences = [f"No {finds} was found {span} in the {self._amount(whole, OBSERVED)} observed."]
        else:
            found = sorted((item for item in self._by_class(_taken(self.steps)) if item.px), key=lambda item: -item.px)
            parts = [f"{Amount('', item.px, item.ha)} of {noun(item.name, finds)}" for item in found]
            only = f", all of it {noun(found[0].name, finds)}" * (len(self.classes) > 1)
            peak = max(dates, key=lambda date: date.new.size)
            alone = peak.new.px == whole.px[CHANGED].sum()
            most = "It" if alone else f"The largest part, {Amount('', peak.new.px, peak.new.ha)},"
            sentences = [
                f"{capitalised(span)}, {finds} was found on {self._amount(whole, CHANGED)} "
                f"({percent(whole.percent(CHANGED, OBSERVED))} of the observed area)"
                + (f": {listed(parts)}." if len(found) > 1 else f"{only}."),
                f"{most} was first seen in the image of {peak.date}.",
            ]
        if (late := _taken(step for step in self.steps if step.before < step.after - 1)).px[CHANGED].any():
            sentences.append(
                f"Cloud or a gap had hidden {self._amount(late, CHANGED)}, which may have changed earlier."
            )
        if (partly := self.totals.partly_watched).px.any():
            sentences.append(
                f"Of the unchanged ground, {self._amount(partly, UNCHANGED)} was not seen on the first or last date."
            )
        if whole.px[UNOBSERVED]:
            sentences.append(f"Another {self._amount(whole, UNOBSERVED)} was not observed on any two dates.")
        return " ".join(sentences)

    def _by_class(self, tally: Tally) -> list[ClassFigures]:
        return [
            ClassFigures(value=item.value, name=item.name, colour=item.colour, **dict(self._extent(tally, item.value)))
            for item in self.classes
        ]

    def _extent(self, tally: Tally, part: slice | int) -> Extent:
        return Extent(px=int(tally.px[part].sum()), ha=self._hectares(tally.m2[part].sum()))

    def _amount(self, tally: Tally, part: slice | int) -> Amount:
        return Amount("", **dict(self._extent(tally, part)))

    def _hectares(self, m2: float) -> float | None:
        return None if self.stack.whole.pixel_size_m is None else float(m2) / M2_PER_HA


def _taken(steps: Iterable[Step]) -> Tally:
    return sum((step.taken for step in steps), Tally())
