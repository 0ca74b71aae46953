"""Forest-Chat's rule-based captions: severity, place and patches, in varied words that are all true of the map."""

from bisect import bisect_right
from random import Random

from landshift.analysis.facts import Facts
from landshift.analysis.place import Place
from landshift.analysis.sentence import Findings, is_participle, listed, noun
from landshift.analysis.spread import Spread

VARIANTS = 4
SEVERITIES = {
    0: ("negligible",),
    1: ("minor", "slight", "limited"),
    5: ("low", "modest"),
    10: ("moderate", "noticeable"),
    15: ("substantial", "considerable"),
    25: ("extensive", "widespread"),
    40: ("severe", "major"),
    65: ("critical",),
    85: ("near-total",),
}
"""By the least percentage changed."""
CELL_NAMES = (
    ("top-left", "top-center", "top-right"),
    ("middle-left", "center", "middle-right"),
    ("bottom-left", "bottom-center", "bottom-right"),
)
MANY_PATCHES = 10

# The paper also says "forest degradation", which a map of loss does not show.
_SYNONYMS = {
    "forest loss": ("forest loss", "deforestation"),
    "forest gain": ("forest gain", "forest regrowth"),
    "built": ("construction", "new building"),
    "demolished": ("demolition",),
}
_VERBS = ("is visible", "is detected", "is observed", "is noted", "is apparent", "can be seen")
_ALL_IN = ("entirely in", "confined to", "located in")
_MOST_IN = ("mainly located in", "primarily occurring in", "concentrated in", "mostly in")
_SCATTERED = ("scattered across the scene", "spread across multiple areas", "distributed across the scene")
_PARTS = ("area", "region", "section")
_IN_PATCHES = ("occurring in", "found in", "appearing in")
_VARIATIONS = {
    0: ("which are uniform in size", "of similar size"),
    0.25: ("which are moderately varied in size", "of somewhat different sizes"),
    0.6: ("which are highly varied in size", "displaying large variations in size"),
}
# Severity, location and patches, with the paper's weights.
_ORDERS = {"slp": 0.35, "spl": 0.35, "lsp": 0.3, "sl": 0.15, "ls": 0.15}


def severity_rank(changed_percent: float) -> int:
    return bisect_right(list(SEVERITIES), changed_percent) - 1


def variants(facts: Facts, seed: int | str = 0) -> list[str]:
    """Four different sentences, in lower case and without punctuation, as caption data sets have them."""
    random = Random(seed)
    sentences: dict[str, None] = {}
    while len(sentences) < VARIANTS:
        sentences[_variant(facts, random).lower()] = None
    return list(sentences)


def _variant(facts: Facts, random: Random) -> str:
    found = facts.found
    if not found.changed.px:
        return f"no {found.finds} {random.choice(_VERBS)}"
    severity = random.choice(list(SEVERITIES.values())[severity_rank(found.changed_percent)])
    parts = {
        "s": f"{severity} {_subject(found, random)} {random.choice(_VERBS)}",
        "l": _location(Place.of(facts.ninths), random),
        "p": f"{random.choice(_IN_PATCHES)} {_patches(facts, random)}",
    }
    (order,) = random.choices(list(_ORDERS), list(_ORDERS.values()))
    return " ".join(parts[letter] for letter in order)


def _subject(found: Findings, random: Random) -> str:
    """The one class that there is; the severity of several is that of all together."""
    name, *others = (noun(amount.name, found.finds) for amount in found.classes if amount.px)
    if others or (is_participle(name) and name not in _SYNONYMS):
        return found.finds
    return random.choice(_SYNONYMS.get(name, (name,)))


def _location(place: Place, random: Random) -> str:
    if not place.cells:
        return random.choice(_SCATTERED)
    # The two fullest ninths need not hold most of the change.
    lead = random.choice(_ALL_IN if place.share == 1 else _MOST_IN if place.share > 0.5 else ("densest in",))
    names = listed([CELL_NAMES[row][col] for row, col in place.cells])
    return f"{lead} the {names} {random.choice(_PARTS)}{'s' if len(place.cells) > 1 else ''}"


def _patches(facts: Facts, random: Random) -> str:
    count, largest = facts.found.regions, facts.largest_percent * (1 + 1e-12)
    size = "extensive" if largest >= 10 else "notable" if largest >= 5 else "small"
    if count == 1:
        return f"{random.choice(('a single', 'one'))} {size} patch"
    many = ("many", "numerous") if count >= MANY_PATCHES else ("two",) if count == 2 else ("a few", "several")
    variation = Spread.of(lambda: [facts.patch_sizes]).variation
    spread = random.choice(_VARIATIONS[max(least for least in _VARIATIONS if least <= variation)])
    if size == "small":
        return f"{random.choice(many)} small patches {spread}"
    return f"{random.choice(many)} patches {spread} including {'an' if size == 'extensive' else 'a'} {size} one"
