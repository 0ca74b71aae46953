"""What people write in the `reference` column, and the class that they mean."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import listed
from landshift.assessment.class_map import NO_CHANGE, ClassMap
from landshift.tables import Table

UNLABELLED, CANNOT_TELL, SOME_CHANGE = -1, -2, -3
NAMES = {UNLABELLED: "", CANNOT_TELL: "cannot tell", SOME_CHANGE: "change"}

_WORDS = {
    UNLABELLED: ["", "na", "n/a", "#n/a", "nan", "null"],
    CANNOT_TELL: ["cannot tell", "can't tell", "cant tell", "?", "unknown", "unsure", "not observed", str(UNOBSERVED)],
    SOME_CHANGE: ["change", "changed", "yes", "true"],
    UNCHANGED: [NO_CHANGE, "nochange", "unchanged", "not changed", "no", "false"],
}
_WHOLE_NUMBER = re.compile(r"\+?(\d{1,3})([.,]0*)?")
# With no other class beside them, these are a mask's or a person's word for any change, whatever they are in the map.
_ANY_CHANGE_IF_ALONE = (str(UNOBSERVED), "changed")


def read_labels(table: Table, class_map: ClassMap, mapped: Collection[int]) -> NDArray[np.intp]:
    """For each row a class, or one of the three marks above. `mapped` are the values that the map holds."""
    # A bare map may be empty, and name no class of change.
    changes = sorted({*class_map.names, *mapped} - {UNCHANGED}) or [1]
    names = {value: class_map.name(value) for value in (UNCHANGED, *changes)}
    meanings = {word: meaning for meaning, words in _WORDS.items() for word in words}
    if class_map.result:
        finds = _plain(class_map.result.summary.model.finds)
        meanings |= {finds: SOME_CHANGE, f"no {finds}": UNCHANGED}
    meanings |= {_plain(name): value for value, name in names.items()} | {str(value): value for value in names}
    texts = table.texts("reference")
    words = {text: _plain(text) for text in set(texts)}
    for row, text in zip(table.rows, texts, strict=True):
        if words[text] not in meanings:
            known = [f"{value} or '{name}'" for value, name in names.items()]
            choices = listed([*known, f"'{NAMES[SOME_CHANGE]}' (of any kind)", f"'{NAMES[CANNOT_TELL]}'"])
            raise table.fault(row, f"the reference {text[:60]!r} is no class of this map. It knows {choices}.")
    if all(meanings[word] <= UNCHANGED or word in _ANY_CHANGE_IF_ALONE for word in words.values()):
        meanings |= dict.fromkeys(_ANY_CHANGE_IF_ALONE, SOME_CHANGE)
    labels = np.array([meanings[words[text]] for text in texts], np.intp)
    if len(changes) == 1:
        labels[labels == SOME_CHANGE] = changes[0]
    return labels


def _plain(text: str) -> str:
    if number := _WHOLE_NUMBER.fullmatch(text):
        return str(int(number[1]))
    text = text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    # A dash between words is a space; before a number it is a sign.
    return " ".join(re.sub(r"_|(?<=\w)-", " ", text).split())
