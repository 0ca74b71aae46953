"""Whether each number in a sentence is one of the map's, in the unit that the sentence gives it."""

import re

from landshift.analysis.facts import Facts
from landshift.analysis.stated import Stated, stated

_COUNTED = re.compile(r" (?:\w+ ){0,2}(?:area|cluster|building|house|villa|home|structure)")
_MOST_ROUNDING = 0.15


def unmeasured_number(words: str, facts: Facts) -> str | None:
    """A number may be rounded to the digits that it shows."""
    for said in stated(words):
        measured = _measured(said, facts)
        is_pronoun = said.text == "one" and not measured
        if not is_pronoun and not any(
            abs(true - said.value) <= min(said.slack, _MOST_ROUNDING * true) * (1 + 1e-9) for true in measured
        ):
            shown = [said.text, *said.following.split()[: said.dimension == "plain"]]
            return f'says "{" ".join(shown).rstrip("., ")}", which is no figure of the map'
    return None


def _measured(said: Stated, facts: Facts) -> list[float]:
    """The map's figures of the kind that was said."""
    found = facts.found
    # A number that is followed by a class, as in "3 ha of vegetation gain", must be that class's.
    phrase = " ".join(re.split(r"[,;:(]|\b(?:and|with|while)\b", said.following)[0].split()[:5])
    classes = [item for item in found.classes if item.px]
    named = [item for item in classes if item.name.replace("-", " ") in phrase and item.name != "changed"]
    amounts = named or [found.changed, *classes]
    figures: dict[str, list[float]] = {
        "percent": [found.changed_percent],
        "pixels": [amount.px for amount in amounts],
        "area": [amount.ha for amount in amounts if amount.ha is not None],
        "count": [found.regions],
        "plain": [found.regions] if _COUNTED.match(said.following) else [],
    }
    return figures.get(said.dimension, [])
