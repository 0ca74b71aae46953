"""A sentence from a vision language model that is shown both dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from landshift.analysis.facts import Facts
from landshift.captions.checking import contradiction
from landshift.captions.prompts import SYSTEM, ZERO_SHOT, refining
from landshift.errors import EmptyReplyError
from landshift.llm.text import printable
from landshift.results.pictures import data_url
from landshift.results.thumbnails import Picture

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

_OPTIONS = {"temperature": 0.2, "max_tokens": 300}  # the paper's
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n")


@dataclass(frozen=True)
class Refined:
    sentence: str
    kept_draft_because: str | None = None


def zero_shot(endpoint: "Endpoint", pictures: Sequence[Picture], prompt: str) -> str:
    return _ask(endpoint, pictures, ZERO_SHOT[prompt])


def refine(endpoint: "Endpoint", pictures: Sequence[Picture], draft: str, facts: Facts) -> Refined:
    """The model's improvement on a draft, unless it contradicts the map."""
    if not facts.found.changed.px:
        return Refined(draft, "the map has no change to describe")
    try:
        sentence = _ask(endpoint, pictures, refining(draft, facts))
    except EmptyReplyError:
        return Refined(draft, "its reply was empty")
    fault = contradiction(sentence, facts)
    return Refined(draft, f"its sentence {fault}") if fault else Refined(sentence)


def _ask(endpoint: "Endpoint", pictures: Sequence[Picture], task: str) -> str:
    content: list[dict[str, object]] = []
    for name, picture in zip(("Before:", "After:"), pictures, strict=True):
        content += [
            {"type": "text", "text": name},
            {"type": "image_url", "image_url": {"url": data_url(picture, "png")}},
        ]
    content.append({"type": "text", "text": task})
    reply = endpoint.complete([{"role": "system", "content": SYSTEM}, {"role": "user", "content": content}], _OPTIONS)
    # Some models begin with a line such as "Here is the sentence:".
    for sentence in (printable(part).strip("\"'`*“” ") for part in _SENTENCE_END.split(reply.words)):
        if re.search(r"[^\W\d]", sentence) and not sentence.endswith(":"):
            return sentence
    raise EmptyReplyError(f"{endpoint.model} at {endpoint.url} gave no sentence. Try another model with --llm.")
