"""What the embedded planner says when it calls no tool."""

from landshift.errors import LandshiftError

EXAMPLES = (
    "What changed?",
    "How many hectares changed in the north?",
    "List the five largest patches.",
    "How much could not be observed?",
    "Are there any road-like patches?",
    "Draw the change over the later image.",
)

ABILITIES = (
    "I can describe the change; give its area or share by class, zone or part of the scene; say what was not observed; "
    "count, list and measure its patches; run or compare models; draw it; and export it."
)
COURTESIES = {
    "help": "\n".join([f"{ABILITIES} For example:", *(f"- {example}" for example in EXAMPLES)]),
    "greeting": f"Hello. {ABILITIES}",
    "thanks": "Glad to help.",
}


class DeclinedError(LandshiftError):
    """A step that is not understood well enough to be answered."""


def quoted(words: list[str]) -> str:
    return " or ".join(f'"{word}"' for word in list(dict.fromkeys(words))[:3])
