"""How much changed, did not change, or was not seen."""

from typing import Literal

from landshift.agent.kinds import Kind, find_kind
from landshift.agent.session import Session
from landshift.agent.tools.selection import Ground, OfKind, OnGround
from landshift.agent.tools.tool import Outcome, sentences
from landshift.agent.units import percent, share
from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import capitalised, listed
from landshift.analysis.tally import CHANGED, OBSERVED
from landshift.errors import SettingError
from landshift.imagery.ground import M2_PER_HA


class Area(OfKind):
    """The area and percentage of change: in all, or of one class, zone or part of the scene."""

    name = "area"
    state: Literal["changed", "unchanged", "observed", "total", "forest"] = "changed"
    """"total" is the size of the ground itself; "forest" that of the baseline forest, and what is left of it."""
    percent_of: Literal["observed", "scene", "change", "kind", "forest"] | None = None
    """Lead with the share of this: "kind" is the same class on the whole map, and "scene" includes cloud."""

    def run(self, session: Session) -> Outcome:
        ground = self.ground(session.survey)
        if self.state == "forest":
            return _baseline(ground)
        if self.state != "changed":
            return self._of_state(ground)
        kind = find_kind(self.kind, ground.survey.summary)
        here, units = ground.sizes, ground.units
        size, observed = here[list(kind.values)].sum(), here[OBSERVED].sum()
        figures = {"kind": kind.name, "area": units.value(size), "unit": units.area, "observed": units.value(observed)}
        if not observed:
            return Outcome(f"Nothing{ground.where} was observed, so I cannot tell what changed there.", {"observed": 0})
        shares = self._shares(ground, kind)
        lead = self.percent_of if self.percent_of in shares else "observed"
        stated = [f"{percent(share(size, whole))} of {words}" for whole, words in (shares.pop(lead), *shares.values())]
        if not size:
            text = f"No {kind.name} was found{ground.where}: {units(0)}, 0% of the {units(observed)} observed."
        elif self.percent_of is None:
            text = f"{capitalised(kind.name)} covers {units(size)}{ground.where}, {stated[0]}."
        else:
            text = f"{capitalised(kind.name)}{ground.where} is {stated[0]}, and covers {units(size)}."
            text += f" That is {listed(stated[1:])}." * (len(stated) > 1)
        unknown = self.percent_of == "forest" and lead != "forest"
        no_baseline = "Its share of the forest there is unknown without a baseline forest map of just that ground."
        return Outcome(
            sentences(text, no_baseline * unknown, kind.note, _unseen(ground), units.note),
            figures | {"percent_of_observed": share(size, observed)},
        )

    def _shares(self, ground: Ground, kind: Kind) -> dict[str, tuple[float, str]]:
        """The wholes of which this change is a part."""
        here, everywhere, there = ground.sizes, ground.whole.sizes, " there" * (not ground.is_whole)
        shares = {"observed": (here[OBSERVED].sum(), f"the observed area{there}")}
        if here[UNOBSERVED]:
            shares["scene"] = here.sum(), f"the whole area{there}, seen or not"
        if not kind.is_all:
            shares["change"] = here[CHANGED].sum(), f"all the change{there}"
        if not ground.is_whole:
            whole = everywhere[list(kind.values)].sum(), f"all the {kind.name} on the map"
            shares["change" if kind.is_all and self.percent_of == "change" else "kind"] = whole
        baseline = ground.survey.summary.baseline
        if baseline and ground.is_whole and ground.survey.tally().px[list(kind.values)].sum() == baseline.loss_px:
            observed = baseline.observed_px if ground.units.in_pixels else baseline.observed_ha or 0
            shares["forest"] = observed, "the observed baseline forest"
        return shares

    def _of_state(self, ground: Ground) -> Outcome:
        if self.kind:
            raise SettingError(f"Only change has classes, so I cannot give the {self.state} area of {self.kind}.")
        here, units = ground.sizes, ground.units
        total, observed = here.sum(), here[OBSERVED].sum()
        size = {"unchanged": here[UNCHANGED], "observed": observed, "total": total}[self.state]
        finds = find_kind(None, ground.survey.summary).name
        of_all = f"{percent(share(size, total))} of the whole"
        text = {
            "unchanged": f"{units(size)}{ground.where} shows no {finds}, {percent(share(size, observed))} of the "
            f"observed area{f' and {of_all}' * bool(here[UNOBSERVED])}.",
            "observed": f"{units(size)}{ground.where} was observed on both dates, {of_all}.",
            "total": f"{capitalised(ground.name or 'the mapped area')} covers {units(size)}, "
            f"{f'of which {units(observed)}' if here[UNOBSERVED] else 'and all of it'} was observed.",
        }[self.state]
        return Outcome(sentences(text, units.note), {self.state: units.value(size), "unit": units.area})


class Unobserved(OnGround):
    """How much ground could not be observed, and why: cloud, shadow, snow or missing data."""

    name = "unobserved"
    reason: Literal["cloud", "shadow", "snow", "no data"] | None = None

    def run(self, session: Session) -> Outcome:
        ground = self.ground(session.survey)
        here, units, summary = ground.sizes, ground.units, ground.survey.summary
        size, total = here[UNOBSERVED], here.sum()
        pixel_ha = (ground.survey.pixel_size_m or 0) ** 2 / M2_PER_HA
        reasons = {r.name: r.px if units.in_pixels else r.ha or r.px * pixel_ha for r in summary.unobserved}
        figures = {"unobserved": units.value(size), "unit": units.area, "percent": share(size, total)}
        text = f"{units(size)}{ground.where} was not observed, {percent(share(size, total))} of the whole"
        if not size:
            text = f"All the ground{ground.where} was observed on both dates: {units(0)}, or 0%, was hidden."
        elif len(reasons) == 1 and self.reason in (None, *reasons):
            text += f"; the reason is {next(iter(reasons))}."
        elif not ground.is_whole:
            text += f". The reasons, {listed(list(reasons))}, are told apart only for the whole map."
        else:
            text += f": {listed([f'{units(amount)} {name}' for name, amount in reasons.items()])}."
            figures["reasons"] = {name: units.value(amount) for name, amount in reasons.items()}
            if self.reason:
                hidden = sum(amount for name, amount in reasons.items() if name.endswith(self.reason))
                lead = f"{capitalised(self.reason)} hid {units(hidden)}, {percent(share(hidden, total))} of the scene."
                text = f"{lead} In all, {text}"
        unscreened = [warning for warning in summary.warnings if warning.startswith("Clouds were not screened")]
        return Outcome(sentences(text, *unscreened, units.note), figures)


def _unseen(ground: Ground) -> str:
    hidden = ground.sizes[UNOBSERVED]
    return f"Another {ground.units(hidden)} could not be observed." if hidden else ""


def _baseline(ground: Ground) -> Outcome:
    baseline, units = ground.survey.summary.baseline, ground.units
    if baseline is None:
        raise SettingError(
            "The map shows only change, so I cannot tell how much forest there was or is. "
            "With a baseline forest map, given to detect by --within, I can."
        )
    if not ground.is_whole:
        raise SettingError("The baseline forest is measured only for the whole map. I can give its loss in any part.")
    whole, observed, lost = (
        getattr(baseline, name + ("px" if units.in_pixels else "ha")) or 0 for name in ("", "observed_", "loss_")
    )
    return Outcome(
        f"The baseline forest covers {units(whole)}, of which {units(observed)} was observed. Of that, {units(lost)} "
        f"({percent(baseline.loss_percent)}) was lost and {units(observed - lost)} "
        f"({percent(100 - baseline.loss_percent)}) remains.",
        {"baseline": baseline.model_dump()},
    )
