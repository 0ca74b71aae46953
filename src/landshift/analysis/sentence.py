"""The sentence that says what a map shows. Every figure in it is one of the summary's, rounded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_PARTICIPLES = {"built": "newly built", "burnt": "burnt", "changed": "otherwise changed", "lost": "lost"}


@dataclass(frozen=True)
class Amount:
    name: str
    px: int
    ha: float | None

    def __str__(self) -> str:
        return counted(self.px, "pixel") if self.ha is None else f"{hectares(self.ha)} ha"


@dataclass(frozen=True, kw_only=True)
class Findings:
    finds: str
    """What the model looks for."""
    observed: Amount
    changed: Amount
    changed_percent: float
    classes: Sequence[Amount]
    regions: int
    place: str | None
    unobserved: Amount
    reasons: Sequence[Amount] = ()
    baseline_percent: float | None = None
    missed: str | None = None
    """Change of another kind that a second model saw."""


def figure(value: float, digits: int = 3) -> str:
    """That many significant digits, or every whole one."""
    decimals = max(digits - 1 - math.floor(math.log10(value)), 0) if value > 0 else 0
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def hectares(value: float) -> str:
    return figure(value, 4 if value >= 100 else 3)


def percent(value: float) -> str:
    """Never rounds a part up to the whole."""
    return f"{figure(min(value, 99.9) if value < 100 else value, 3 if value >= 1 else 2)}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_sentence(text: str) -> str:
    return capitalised(text) + ("" if text.endswith((".", "!", "?")) else ".")


def coordinates(x: float, y: float, lon: float | None, lat: float | None) -> str:
    if lon is None or lat is None:
        return f"x {x:.0f}, y {y:.0f}"
    return f"{abs(lat):.5f}° {'S' if lat < 0 else 'N'}, {abs(lon):.5f}° {'W' if lon < 0 else 'E'}"


def is_participle(name: str) -> bool:
    """Whether a class reads as in "3 ha demolished", not as in "3 ha of forest loss"."""
    return name in _PARTICIPLES or name.endswith("ed")


def noun(name: str, finds: str) -> str:
    """A class named only for its subject, as "road" is under "road and building change", stands for its change."""
    return f"{name} change" if finds.endswith(" change") and name in finds.replace(",", "").split()[:-1] else name


def sentence(found: Findings) -> str:
    sentences = [_change(found)]
    if found.baseline_percent:
        sentences.append(f"Of the observed baseline forest, {percent(found.baseline_percent)} was lost.")
    elif found.baseline_percent is not None and found.changed.px:
        sentences.append("No loss was found in the observed baseline forest.")
    if found.unobserved.px:
        reasons = sorted((reason for reason in found.reasons if reason.px), key=lambda reason: -reason.px)
        why = reasons[0].name if len(reasons) == 1 else ", ".join(f"{reason} {reason.name}" for reason in reasons)
        sentences.append(f"Another {found.unobserved} could not be observed ({why}).")
    if found.missed:
        sentences.append(
            f"A spot check also shows large-scale {found.missed}, which this model does not look for; "
            "to map it, run landshift detect --model spectral on the same images."
        )
    return " ".join(sentences)


def _change(found: Findings) -> str:
    classes = sorted((amount for amount in found.classes if amount.px), key=lambda amount: -amount.px)
    if not classes:
        return f"No {found.finds} was found in the {found.observed} observed."
    extent = f"{found.changed} ({percent(found.changed_percent)} of the observed area)"
    spread = f"in {counted(found.regions, 'patch')}, {found.place}"
    names = [noun(amount.name, found.finds) for amount in classes]
    if len(classes) == 1 and not is_participle(names[0]):
        return f"{capitalised(names[0])} covers {extent} {spread}."
    # A model of one subject names it; "spectral change" or "burn or regrowth" would add nothing to the list.
    named = found.finds.endswith(" change") and found.finds != "spectral change"
    whole = f"{capitalised(found.finds) if named else 'Change'} covers {extent} {spread}"
    if names == ["changed"]:
        return f"{whole}."
    if len(classes) == 1:
        return f"{whole}, all of it {_PARTICIPLES.get(names[0], names[0])}."
    parts = [
        f"{amount} {_PARTICIPLES.get(name, name)}" if is_participle(name) else f"{amount} of {name}"
        for amount, name in zip(classes, names, strict=True)
    ]
    return f"{whole}: {listed(parts)}."
