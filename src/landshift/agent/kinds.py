"""From a kind of change, such as "forest loss", to the classes of a map that show it, if any do."""

import re
from dataclasses import dataclass

from landshift.analysis.sentence import is_participle, listed, noun
from landshift.errors import SettingError
from landshift.results.summary import ClassFigures, Summary

_TRAITS = {
    "forest": "forest|deforestation|trees?",
    "vegetation": "vegetation|regrowth",
    "building": "buildings?",
    "road": "roads?",
    "burn": "burn|burnt|burned|fire",
    "loss": "loss|lost|demolished|demolition|deforestation|cleared|clearing|removed",
    "gain": "gain|built|new|regrowth",
    "other": "other|changed",
    "low": "low",
    "moderate": "moderate",
    "high": "high",
}
COVERS = {"forest", "vegetation", "building", "road", "burn"}
_MODEL_FOR = {"burn": "dnbr", "forest": "spectral", "vegetation": "spectral", "building": "the buildings model"}
_TRENDS = {"loss", "gain"}


class UnmappedError(SettingError):
    """The map's model does not look for that kind of change."""


@dataclass(frozen=True)
class Kind:
    values: tuple[int, ...]
    name: str
    """As it reads in "12 ha of …"."""
    is_all: bool
    note: str = ""


def traits(text: str) -> set[str]:
    return {trait for trait, words in _TRAITS.items() if re.search(rf"\b(?:{words})\b", text.lower())}


def class_label(name: str, summary: Summary) -> str:
    return f"ground mapped as {name}" if is_participle(name) else noun(name, summary.model.finds)


def find_kind(text: str | None, summary: Summary) -> Kind:
    """`text` is a class's name, several joined by "and", or words such as "loss" or "forest gain"."""
    classes, finds = summary.classes, summary.model.finds
    if text is None or text.lower() in ("", "change", "all", "any", finds):
        name = class_label(classes[0].name, summary) if len(classes) == 1 else finds if _cover(finds) else "change"
        return Kind(tuple(item.value for item in classes), name.removeprefix("spectral "), True)
    chosen: list[ClassFigures] = []
    notes = []
    for piece in [text] if any(item.name.lower() == text.lower() for item in classes) else text.split(" and "):
        found, note = _classes_of(piece.lower().strip(), summary)
        chosen += [item for item in found if item not in chosen]
        notes.append(note)
    name = listed([class_label(item.name, summary) for item in chosen])
    if len(chosen) > 2 and all("burn" in traits(item.name) for item in chosen):
        name = "burn of any severity" if len(chosen) == sum("burn" in traits(c.name) for c in classes) else name
    note = " ".join(dict.fromkeys(filter(None, notes)))
    return Kind(tuple(item.value for item in chosen), name, len(chosen) == len(classes), note)


def _classes_of(text: str, summary: Summary) -> tuple[list[ClassFigures], str]:
    asked = traits(text)
    known = [(item, _class_traits(item.name, summary.model.finds)) for item in summary.classes]
    if named := [item for item, _ in known if item.name.lower() == text]:
        apart = text == "vegetation loss" and summary.baseline
        return named, "That leaves out loss inside the baseline forest, which is the class forest loss." * bool(apart)
    if unknown := [
        word for word in re.findall(r"\w+", text) if not traits(word) and word not in ("change", "severity")
    ]:
        raise _unmapped(" ".join(unknown), summary)

    def having(wanted: set[str]) -> list[ClassFigures]:
        found = [(item, has) for item, has in known if wanted <= has]
        # "High" is not "moderate-high".
        return [item for item, has in found if "moderate" in wanted - has or not _is_milder(has, wanted)]

    if asked and (found := having(asked)):
        return found, ""
    if "forest" in asked and (found := having(asked - {"forest"} | {"vegetation"})):
        return found, "The map does not tell forest from other vegetation."
    if asked & _TRENDS and (whole := having(asked - _TRENDS)) and not any(has & _TRENDS for _, has in known):
        # Most of what such a model finds is new, and people ask for it by that word.
        if "gain" in asked and asked & {"building", "road"}:
            return whole, "The model does not tell what is new from what was removed, so this holds both."
        raise UnmappedError(
            f"This map does not tell loss from gain, so I cannot give {text} alone. "
            f"I can give all its {summary.model.finds}."
        )
    raise _unmapped(text, summary)


def _is_milder(has: set[str], wanted: set[str]) -> bool:
    return "moderate" in has - wanted and bool(wanted & {"low", "high"})


def _class_traits(name: str, finds: str) -> set[str]:
    has = traits(name)
    if not has & COVERS:
        has |= _cover(finds)
    if "burn" in has:
        has |= {"loss"}
    return has | {"vegetation"} if has & {"forest", "burn"} else has


def _cover(finds: str) -> set[str]:
    """The one thing that a model such as "building change" is about."""
    covers = traits(finds) & COVERS
    return covers if len(covers) == 1 and finds.endswith(" change") else set()


def _unmapped(text: str, summary: Summary) -> UnmappedError:
    return UnmappedError(
        f"I cannot tell {text if traits(text) - COVERS else f'{text} change'} from this map. Its model, "
        f"{summary.model.name}, looks for {summary.model.finds}, and its classes are "
        f"{listed([item.name for item in summary.classes])}."
        + "".join(
            f" To map it, say 'run {model}'."
            for cover, model in _MODEL_FOR.items()
            if cover in traits(text) and model != summary.model.name
        )
    )
