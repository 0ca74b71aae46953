"""The manual's pages, and the blocks of code in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

_FENCED = re.compile(r"^(<!-- not run.*-->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    runs: bool
    """False under a comment that begins "not run", and says why."""


def blocks(page, *languages):
    found = _FENCED.findall(page.read_text("utf-8"))
    return [Block(language, code, not excuse) for excuse, language, code in found if language in languages]


def prose(page):
    return _FENCED.sub("", page.read_text("utf-8"))
