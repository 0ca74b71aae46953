"""What became of each pair of a batch, and of the whole."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from landshift.analysis.sentence import Amount, counted


@dataclass(frozen=True)
class Outcome:
    """A row of the table. The figures are the summary's, and None for a pair that failed."""

    name: str
    status: Literal["ok", "failed"] = "failed"
    changed_ha: float | None = None
    unchanged_ha: float | None = None
    unobserved_ha: float | None = None
    changed_percent: float | None = None
    regions: int | None = None
    changed_px: int | None = None
    unchanged_px: int | None = None
    unobserved_px: int | None = None
    model: str | None = None
    finds: str | None = None
    """What the model looks for."""
    folder: str | None = None
    """Within the batch's."""
    before: str = ""
    after: str = ""
    caption: str | None = None
    warnings: tuple[str, ...] = ()
    error: str | None = None
    licence: str | None = None
    """Empty unless the terms of the model's training data may bear on the result."""


@dataclass(frozen=True)
class Batch:
    folder: Path
    pairs: list[Outcome]
    """In the order of the table."""
    skipped: int
    """How many had been finished earlier."""

    @property
    def done(self) -> list[Outcome]:
        return [pair for pair in self.pairs if pair.status == "ok"]

    @property
    def failed(self) -> list[Outcome]:
        return [pair for pair in self.pairs if pair.status == "failed"]

    @property
    def licence_notices(self) -> list[str]:
        return sorted({pair.licence for pair in self.pairs if pair.licence})

    @property
    def changed_px(self) -> int:
        return sum(pair.changed_px or 0 for pair in self.done)

    @property
    def changed_ha(self) -> float | None:
        """Summed over the pairs that did not fail; None unless each of them has hectares."""
        known = [pair.changed_ha for pair in self.done if pair.changed_ha is not None]
        return sum(known) if known and len(known) == len(self.done) else None

    @property
    def caption(self) -> str:
        failed = f" {counted(len(self.failed), 'pair')} failed." if self.failed else ""
        if not (done := self.done):
            return failed.strip()
        finds = " or ".join(sorted({pair.finds or "" for pair in done}))
        changed = sum(bool(pair.changed_px) for pair in done)
        total = Amount("", self.changed_px, self.changed_ha)
        found = f"{changed:,} show{'s' * (changed == 1)} {finds}: {total} in all" if changed else f"none shows {finds}"
        return f"Of {counted(len(done), 'pair')} mapped, {found}.{failed}"

    def __repr__(self) -> str:
        return f"<Batch {str(self.folder)!r}: {self.caption}>"
