"""The question files."""

import tomllib
from pathlib import Path

SETS = ("development-1", "development-2", "held-out")


def read_set(name: str) -> list[list[tuple[str, str]]]:
    """Conversations, each a list of questions with their statements."""
    entries = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))["questions"]
    return [list(zip(entry[::2], entry[1::2], strict=True)) for entry in entries]
