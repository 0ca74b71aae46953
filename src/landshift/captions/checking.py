"""Whether a language model's sentence agrees with the map. In doubt it does not: the plain sentence then stands."""

import re

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.facts import Facts
from landshift.analysis.sentence import counted, percent
from landshift.analysis.variants import MANY_PATCHES, SEVERITIES, severity_rank
from landshift.captions.numbers import unmeasured_number

_CHANGE = r"(?:changes?|differences?|loss|gain|deforestation|degradation|clearing|construction|development|regrowth)"
_DENIAL = re.compile(
    rf"\b(?:no|not any|without) (?:\w+ ){{0,3}}{_CHANGE}|\bnothing\b|\bunchanged\b|\bidentical\b"
    r"|\b(?:is|are|remains?|stays?|looks?) (?:\w+ )?the same\b|\bsame as before\b|(?:\bnot|n't) (?:\w+ )?chang"
)
_SEVERITY_RANKS = {word.replace("-", " "): rank for rank, words in enumerate(SEVERITIES.values()) for word in words}
_SEVERITY_RANKS |= {"minimal": 0, "significant": 4, "large scale": 5, "massive": 6, "complete": 8, "total": 8}
_SEVERITY = "|".join(_SEVERITY_RANKS)
_SEVERE = re.compile(rf"\b({_SEVERITY}) (?:\w+ ){{0,2}}{_CHANGE}|{_CHANGE} (?:is|was|are) ({_SEVERITY})\b")
# By how a class's name ends: the words that assert it.
_CLASS_WORDS = {
    "built": r"\b(?:built|construct\w+|erected|new (?:\w+ )?(?:building|house|villa|home|structure)s?)\b",
    "demolished": r"\bdemoli|\b(?:building|house|villa|home|structure)s? (?:\w+ ){0,2}(?:removed|disappear|torn|razed)",
    "loss": r"\b(?:loss|lost|clear(?:ed|ance|cut\w*)|felled|logged|deforest\w+)\b",
    "gain": r"\b(?:gain\w*|regr[eo]w\w*|[ra][ef]f?forest\w+|replant\w+|greening)\b",
}
_FOREST_LOSS = re.compile(
    r"deforest|forests? (?:\w+ ){0,2}(?:loss|lost|clear|cut|fell|logg|remov|destr)"
    r"|\b(?:loss|clear\w+|removal) (?:of )?(?:\w+ )?(?:rain)?forest"
)
_ON_THE_PAGE = re.compile(
    r"\b(?:(top|upper|bottom|lower|middle|cent(?:er|re|ral))\b ?)?(left|right|cent(?:er|re)|middle)?\b"
)
_BY_COMPASS = re.compile(r"\b(?:(north|south)(?:ern)? ?)?(?:(east|west)(?:ern)?)?\b")
_LINES = {"top": 0, "upper": 0, "left": 0, "bottom": 2, "lower": 2, "right": 2}
_MOSTLY = re.compile(r"\b(?:most\w*|mainly|primarily|chiefly|largely|predominantly|concentrated|clustered)\b")
_WHOLLY = re.compile(r"\b(?:only|entirely|wholly|solely|exclusively|confined)\b")
_EVERYWHERE = re.compile(r"\b(?:throughout|everywhere|all over|(?:whole|entire) (?:scene|area|image))\b")
_SLIGHT_SHARE = 0.02


def contradiction(sentence: str, facts: Facts) -> str | None:
    """What is wrong with a sentence, as it reads after "it"."""
    words = re.sub(r"(?<=[a-z])[-–](?=[a-z])", " ", sentence.lower())
    if not facts.found.changed.px:
        return None if _DENIAL.search(words) else f"tells of change, where the map has no {facts.found.finds}"
    checks = (_denial, unmeasured_number, _wrong_kind, _wrong_severity, _wrong_count, _wrong_place)
    return next(filter(None, (check(words, facts) for check in checks)), None)


def _denial(words: str, facts: Facts) -> str | None:
    said = _DENIAL.search(words)
    return said and f'says "{said[0]}", where the map has {facts.found.changed} of change'


def _wrong_kind(words: str, facts: Facts) -> str | None:
    classes = facts.found.classes
    if _FOREST_LOSS.search(words) and not any(
        item.px and item.name in ("forest loss", "deforestation") for item in classes
    ):
        return "speaks of forest loss, and the map has none on ground that is known to have been forest"
    for kind, pattern in _CLASS_WORDS.items():
        sought = [item for item in classes if item.name.endswith(kind)]
        if sought and not any(item.px for item in sought) and (said := re.search(pattern, words)):
            return f'says "{said[0]}", and the map has nothing of the class "{sought[0].name}"'
    return None


def _wrong_severity(words: str, facts: Facts) -> str | None:
    """A neighbouring grade passes, since the words are not exact."""
    changed = facts.found.changed_percent
    for word in map("".join, _SEVERE.findall(words)):
        if abs(_SEVERITY_RANKS[word] - severity_rank(changed)) > 1:
            return f'calls {percent(changed)} of the area "{word}"'
    return None


def _wrong_count(words: str, facts: Facts) -> str | None:
    count = facts.found.regions
    wrong = {
        "a single|a lone|just one|only one": count > 1,
        "several|multiple|a few": count == 1,
        "a few": count >= 2 * MANY_PATCHES,
        "many|numerous": count < MANY_PATCHES / 2,
    }
    for amount in (amount for amount, is_wrong in wrong.items() if is_wrong):
        if said := re.search(rf"\b(?:{amount}) (?:\w+ ){{0,2}}(?:patch|clearing|building|house|villa)", words):
            return f'says "{said[0]}", where the map has {counted(count, "patch")}'
    return None


def _wrong_place(words: str, facts: Facts) -> str | None:
    shares = facts.ninths / facts.ninths.sum()
    if (said := _EVERYWHERE.search(words)) and np.count_nonzero(shares) < 4:
        return f'says "{said[0]}" of change that is {facts.found.place}'
    places = {said[0].strip(): _page_cells(*said.groups()) for said in _ON_THE_PAGE.finditer(words) if said[0]}
    for said in (said for said in _BY_COMPASS.finditer(words) if said[0]):
        if facts.compass is None:
            return f'says "{said[0].strip()}" of images that have no known north'
        places[said[0].strip()] = np.all(
            [np.char.find(facts.compass.astype(str), part or "") >= 0 for part in said.groups()], 0
        )
    for name, cells in places.items():
        if shares[cells].sum() < _SLIGHT_SHARE:
            return f"puts change in the {name}, where the map has next to none"
    held = shares[np.any(list(places.values()), axis=0)].sum() if places else 1
    if (held <= 0.5 and _MOSTLY.search(words)) or (held < 1 - _SLIGHT_SHARE and _WHOLLY.search(words)):
        return f"puts the change in the {' and the '.join(places)}, where {percent(100 * held)} of it is"
    return None


def _page_cells(down: str | None, across: str | None) -> NDArray[np.bool_]:
    """The word "top" is a row, "left" a column, and "top left" or "middle" one ninth."""
    cells = np.zeros((3, 3), bool)
    row, col = (slice(None) if word is None else _LINES.get(word, 1) for word in (down, across))
    cells[(1, 1) if (row, col) in ((1, slice(None)), (slice(None), 1)) else (row, col)] = True
    return cells
