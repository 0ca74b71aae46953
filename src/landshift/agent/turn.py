"""One question and its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from landshift.agent.session import Session
from landshift.agent.tools import Outcome, call


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(f'{name}={value!r}' for name, value in self.arguments.items())})"


@dataclass
class Turn:
    question: str
    answer: str = ""
    """Plain text, in lines."""
    calls: list[Call] = field(default_factory=list)
    """Those that gave a result."""
    files: list[Path] = field(default_factory=list)
    declined: bool = False
    """Whether some or all of the question went unanswered."""

    @property
    def pictures(self) -> list[Path]:
        return [path for path in self.files if path.suffix == ".png"]

    def make(self, session: Session, made: Call) -> Outcome:
        outcome = call(session, made.tool, made.arguments)
        self.calls.append(made)
        self.files += outcome.files
        return outcome
