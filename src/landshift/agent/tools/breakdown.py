"""Change set side by side: class against class, zone against zone, or part against part."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from landshift.agent.kinds import find_kind
from landshift.agent.parts import CORNERS, SIDES, Cut, Side
from landshift.agent.session import Session
from landshift.agent.survey import Survey
from landshift.agent.tools.selection import Bounded, Ground, OfKind, ordinal
from landshift.agent.tools.tool import Name, Outcome, sentences
from landshift.agent.units import Units, number, percent, share
from landshift.analysis.classes import UNOBSERVED
from landshift.analysis.sentence import capitalised, counted, listed
from landshift.analysis.tally import OBSERVED
from landshift.errors import SettingError

Grouping = Literal["class", "zone", "half", "quarter", "third", "ninth"]

MOST_ROWS = 20
_FACING = ({"north", "south"}, {"east", "west"}, {"top", "bottom"}, {"left", "right"})
_PLURALS = {"class": "classes", "half": "halves"}
_PIECES: dict[str, tuple[tuple[Side, ...], Cut]] = {
    "half": (SIDES, "half"),
    "quarter": (CORNERS, "half"),
    "third": (SIDES, "third"),
    "ninth": ((*CORNERS, *SIDES, "centre"), "ninth"),
}


@dataclass(frozen=True)
class Row:
    key: str
    """As an argument names it."""
    name: str
    size: float
    """As `Units` takes it."""
    percent: float | None
    """Of the row's observed ground; of all its ground, for what was not observed."""
    patches: int | None


class Breakdown(Bounded):
    """Rank or compare the classes, the zones, or the parts of the scene, by how much changed in each."""

    name = "breakdown"
    by: Grouping
    among: Annotated[list[Name], Field(max_length=MOST_ROWS)] = []  # noqa: RUF012
    """Only these classes, zones or parts."""
    measure: Literal["area", "percent", "patches", "unobserved"] = "area"
    """With "patches" the limits on size choose patches; otherwise rows, in percent if that is the measure."""
    least_first: bool = False
    first: Annotated[int, Field(ge=1, le=1000)] = MOST_ROWS
    skip: Annotated[int, Field(ge=0)] = 0

    @classmethod
    def like(cls, other: OfKind, by: Grouping) -> "Breakdown":
        """Of the same change on the same ground."""
        return cls(by=by, **other.model_dump(include=set(OfKind.model_fields)))

    def run(self, session: Session) -> Outcome:
        survey = session.survey
        ground, kind = self.ground(survey), find_kind(self.kind, survey.summary)
        every = self.rows(survey)
        rows, units = self._passing(every, survey)[self.skip :], ground.units
        subject = {"patches": f"patches of {kind.name}", "unobserved": "unobserved ground"}.get(self.measure, kind.name)
        total = sum(row.size for row in every) / (2 if self.by == "half" and not self.among else 1)
        # Halves and thirds overlap, unless they face each other.
        has_total = (
            self.by not in ("half", "third") or set(self.among) in _FACING or (self.by == "half" and not self.among)
        )
        has_total |= bool(self.among) and all("-" in name for name in self.among)
        lines = [f"- {capitalised(row.name)}: {self._stated(row, units, total * has_total)}" for row in rows]
        if len(lines) > self.first:
            lines[self.first :] = [f"…and {len(lines) - self.first:,} more."]
        closing = self._difference(rows, units) if len(every) == len(rows) == 2 else ""
        if (
            (self.by != "half" or self.among)
            and has_total
            and self.measure != "patches"
            and len(rows) == len(every) > 1
        ):
            closing += f" Together they come to {units(total)}"
            closing += f", {units(total / len(every))} to a zone." if self.by == "zone" else "."
        notes = [find_kind(text, survey.summary).note for text in self.among] if self.by == "class" else [kind.note]
        closing = sentences(closing.strip(), *dict.fromkeys(notes), units.note)
        text = "\n".join(filter(None, [self._lead(rows, len(every), subject, ground.where, units), *lines, closing]))
        table = [vars(replace(row, size=units.value(row.size))) for row in rows[: self.first]]
        return Outcome(text, {"unit": units.area, "count": len(rows), "rows": table})

    def rows(self, survey: Survey) -> list[Row]:
        """In order."""
        ground = self.ground(survey)
        if self.by == "class":
            within = find_kind(self.kind, survey.summary).values
            names = self.among or [item.name for item in survey.summary.classes if item.value in within]
            rows = [self._row(name, find_kind(name, survey.summary).name, ground, name) for name in names]
        elif self.by == "zone":
            if self.zone:
                raise SettingError("I can compare zones, but not in or outside one of them. Name those to compare.")
            zones = [survey.zoning.named(name) for name in self.among] or survey.zoning.distinct
            rows = [self._row(zone, zone, replace(ground, zone=zone), self.kind) for zone in zones]
        else:
            sides, cut = _PIECES[self.by]
            if self.part:
                raise SettingError("I can compare the parts of the scene or of a zone, but not those of a part.")
            named = [Bounded.model_validate({"part": name}).part for name in self.among]
            parts = {side: ground.within(side, cut) for side in named or sides if side}
            rows = [self._row(side, f"the {p.part.name}", p, self.kind) for side, p in parts.items() if p.part]
        return sorted(rows, key=self._value, reverse=not self.least_first)

    def _row(self, key: str, name: str, ground: Ground, kind: str | None) -> Row:
        values = list(find_kind(kind, ground.survey.summary).values)
        if self.measure == "patches":
            patches = ground.survey.patches
            counts = ground.holds_centres() & np.isin(patches["class"], values) & self.sized(patches)
            return Row(
                key,
                name,
                float(patches["area_px" if ground.units.in_pixels else "area_ha"][counts].sum()),
                None,
                int(counts.sum()),
            )
        here = ground.sizes
        if self.measure == "unobserved":
            return Row(key, name, float(here[UNOBSERVED]), share(here[UNOBSERVED], here.sum()), None)
        name += "" if here[OBSERVED].any() else " (not observed)"
        return Row(key, name, float(here[values].sum()), share(here[values].sum(), here[OBSERVED].sum()), None)

    def _value(self, row: Row) -> float:
        return (row.percent or 0) if self.measure == "percent" else row.size if row.patches is None else row.patches

    def _passing(self, rows: list[Row], survey: Survey) -> list[Row]:
        if self.measure == "patches" or not self.limits:
            return rows
        values = np.array([row.percent for row in rows])
        if self.measure != "percent":
            in_limit_unit = self.model_copy(update={"unit": self.size_unit})
            units = in_limit_unit.ground(survey).units
            if units.area != self.size_unit and any(self.limits.values()):
                raise SettingError(units.note)
            sizes = {row.name: units.value(row.size) for row in in_limit_unit.rows(survey)}
            values = np.array([sizes[row.name] for row in rows])
        return [row for row, passes in zip(rows, self.within_limits(values), strict=True) if passes]

    def _lead(self, rows: list[Row], count: int, subject: str, where: str, units: Units) -> str:
        subject += where
        limits = self.limits_in_words()
        if limits and self.measure != "patches":
            if self.measure == "percent":
                limits = listed([f"{name.replace('_', ' ')} {number(v)}%" for name, v in self.limits.items()])
            among = f"{len(rows):,} of the {count:,} {_PLURALS.get(self.by, f'{self.by}s')}"
            return f"{among} {'has' if len(rows) == 1 else 'have'} {limits} of {subject}."
        subject += f" {limits}".rstrip()
        if not any(map(self._value, rows)):
            return f"No {subject} was found in any."
        tied = [row.name for row in rows if self._value(row) == self._value(rows[0])]
        if len(tied) > MOST_ROWS:
            return f"{len(tied):,} share first place for {subject}."
        words = {"percent": ("highest share of", "lowest share of"), "patches": ("most", "fewest")}
        extreme = words.get(self.measure, ("most", "least"))[self.least_first]
        extreme = f"{ordinal(self.skip + 1)} " * bool(self.skip) + extreme
        amount = self._stated(rows[0], units, 0)
        if self.by == "class" and self.measure == "area":
            return f"The class with the {extreme} area{where} is {listed(tied)}: {amount}."
        return f"{capitalised(listed(tied))} {'has' if len(tied) == 1 else 'have'} the {extreme} {subject}: {amount}."

    def _stated(self, row: Row, units: Units, total: float) -> str:
        if row.patches is not None:
            return counted(row.patches, "patch")
        whose = "the" if self.by == "class" else "its"
        of_ground = f"{percent(row.percent or 0)} of {whose} {'' if self.measure == 'unobserved' else 'observed '}area"
        parts = [of_ground, units(row.size)] if self.measure == "percent" else [units(row.size), of_ground]
        return ", ".join(parts + [f"{percent(share(row.size, total))} of their sum"] * bool(total))

    def _difference(self, rows: list[Row], units: Units) -> str:
        low, high = sorted(row.size if row.patches is None else row.patches for row in rows)
        gap = counted(round(high - low), "patch") if self.measure == "patches" else units(high - low)
        return f"The net difference is {gap}" + (f", a ratio of {number(high / low)} to one." if low else ".")
