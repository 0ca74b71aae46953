"""One step of a request as filled slots."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from landshift.agent.planner.lexicon import Token

KIND = ("cover", "hint", "trend", "new", "severity", "class")
STATE = ("state", "reason")
PLACE = ("side", "cut", "zone", "outside")
PICK = ("extreme", "first", "skip", "region", "next")
GROUPING = ("group", "each", "versus", "degree", "order")
ASKS = ("ask", "stat", "topic", "act", "why", "about", "picture", "format", "share")
UNCLEAR = ("unknown", "foreign", "driver")
UNITS = ("unit", "length_unit")


@dataclass(frozen=True)
class Query:
    tokens: tuple[Token, ...]

    def __getitem__(self, slot: str) -> list[Any]:
        """Its values, each once."""
        return list(dict.fromkeys(token.value for token in self.tokens if token.slot == slot))

    def argument(self, slot: str, name: str | None = None) -> dict[str, Any]:
        """Its value under that name, or nothing where it is empty."""
        return {name or slot: self[slot][0]} if self.has(slot) else {}

    def has(self, *slots: str) -> bool:
        return any(token.slot in slots for token in self.tokens)

    def says(self, slot: str, *values: Any) -> bool:
        return any(token.slot == slot and token.value in values for token in self.tokens)

    def only(self, *slots: str) -> tuple[Token, ...]:
        return tuple(token for token in self.tokens if token.slot in slots)

    def without(self, *slots: str) -> "Query":
        return Query(tuple(token for token in self.tokens if token.slot not in slots))

    def less(self, slot: str, *values: Any) -> "Query":
        return Query(tuple(token for token in self.tokens if token.slot != slot or token.value not in values))

    def plus(self, tokens: Iterable[Token]) -> "Query":
        return Query((*self.tokens, *tokens))

    def typed(self, slot: str) -> list[str]:
        return [token.typed.lower() for token in self.only(slot)]

    @property
    def names_patches(self) -> bool:
        return self.says("noun", "patch")

    @property
    def of_patches(self) -> bool:
        return self.names_patches or self.has("bound", "linear", *PICK)
