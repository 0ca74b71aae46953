"""What a vision language model is asked: Forest-Chat's general, style-guided and refining prompts."""

from typing import Literal, get_args

import numpy as np

from landshift.analysis.facts import Facts
from landshift.analysis.sentence import counted, listed, percent
from landshift.analysis.variants import CELL_NAMES, SEVERITIES, severity_rank
from landshift.errors import SettingError

Prompt = Literal["general", "forest", "urban", "refine"]

SYSTEM = (
    "You are an expert analyst of satellite and aerial imagery. You compare two images of one place, taken at "
    "different times, and report only real changes on the ground, never those of light, season or colour. "
    "You are brief and factual."
)

_ONE_SENTENCE = "Do not describe what stayed the same, and do not mention the images. Reply with the sentence alone."
_GENERAL = (
    f"Say in one short sentence what changed and where. {_ONE_SENTENCE} "
    "If nothing changed, reply: the scene is the same as before"
)
_SEVERITY_GUIDE = "; ".join(f"{' or '.join(words)} from {least}%" for least, words in SEVERITIES.items())
_FOREST = f"""Say in one sentence how much forest was lost and where. {_ONE_SENTENCE}
Write a severity, then "forest loss" or "deforestation", a verb, the place, and perhaps a clause on the patches.
Severity goes by the share of the scene that was cleared: {_SEVERITY_GUIDE}.
The places are {", ".join(name for row in CELL_NAMES for name in row)}. Use no compass directions.
Write in lower case, without a full stop. If no forest was lost, reply: no forest loss is visible
Examples of the style:
slight forest loss is visible mainly located in the top-left area
moderate deforestation is detected scattered across the scene occurring in many small patches of similar size
concentrated in the bottom-center and bottom-right sections minor forest loss is observed
extensive forest loss is noted found in a single extensive patch mostly in the middle-left region
modest deforestation is apparent occurring in several small patches mostly in the center area"""
_URBAN = f"""Say in one sentence of 5 to 15 words what was built or removed. {_ONE_SENTENCE}
Name the kind of object (house, villa, building, road, trees, woods, bareland), roughly how many (a, some, several,
many, rows of), and a simple position (at the top, in the corner, along the road). Use no compass directions.
Use the present tense, active or passive, and lower case. If nothing changed, reply: the scene is the same as before
Examples of the style:
some houses are built along the road at the top
a road appears across the bareland
the woods are replaced by rows of villas
a large building is constructed in the corner and some trees are removed
several houses on the left disappear"""
ZERO_SHOT = {"general": _GENERAL, "forest": _FOREST, "urban": _URBAN}


def check_prompt(prompt: str, *, has_endpoint: bool) -> None:
    if prompt not in get_args(Prompt):
        raise SettingError(f"--prompt is {prompt!r}. Give one of {', '.join(get_args(Prompt))}.")
    if prompt != "refine" and not has_endpoint:
        raise SettingError(f"--prompt {prompt} is for a vision language model. Name one with --endpoint and --llm.")


def refining(draft: str, facts: Facts) -> str:
    return f"""A first description of the change is: {draft}
A map of {facts.found.finds} gives these measurements:
{_measurements(facts)}
Improve the description in one sentence. Keep its severity and its objects unless they are plainly wrong. Add what
you can see: where the change is, the shape of the patches, what is around them, or the process that they show.
Do not speculate, and do not contradict the measurements. Use no number that is not among them. {_ONE_SENTENCE}"""


def _measurements(facts: Facts) -> str:
    found = facts.found
    severity = list(SEVERITIES.values())[severity_rank(found.changed_percent)][0]
    names = CELL_NAMES if facts.compass is None else facts.compass
    held = sorted(((px, str(names[row][col])) for (row, col), px in np.ndenumerate(facts.ninths) if px), reverse=True)
    return "\n".join(
        [
            f"- extent: {found.changed}, or {percent(found.changed_percent)} of the area, which is {severity}",
            f"- kinds: {listed([f'{amount.name} ({amount})' for amount in found.classes if amount.px])}",
            f"- {counted(found.regions, 'patch')}",
            f"- places with change, the most first: {', '.join(name for _, name in held)}",
        ]
    )
