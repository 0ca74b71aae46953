"""What a case is, and what it is given."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.timing import Cost, apart, timed

SIDES = (2000, 6325)
"""Of a pair, and of one with ten times its pixels. Neither is a whole number of tiles or blocks."""


@dataclass(frozen=True)
class Step:
    name: str
    cost: Cost
    px: int = 0
    """Of one date, where the step goes over them all."""


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[["Bench", int], Iterator[Step]]
    sizes: tuple[int, ...] = SIDES
    label: str = "{:,}²"
    in_process: bool = False
    """Whether it calls the library itself, and so needs a process of its own."""

    def steps(self, bench: "Bench", size: int) -> list[Step]:
        if self.in_process:
            return apart(replace(self, in_process=False).steps, bench, size)
        with tempfile.TemporaryDirectory(dir=bench.shared) as out:
            return list(self.run(replace(bench, out=Path(out)), size))


@dataclass(frozen=True)
class Bench:
    data: Path
    inputs: Path
    shared: Path
    """Lasts as long as the whole run."""
    out: Path = Path()
    """Lasts for one size of one case."""

    def input(self, make: Callable[..., None], *arguments: object) -> Path:
        """The folder that `make(bench, folder, *arguments)` fills. It is kept for later runs."""
        folder = self.inputs / "-".join(map(str, (make.__name__, *arguments)))
        if not folder.exists():
            shutil.rmtree(draft := folder.with_name(f"{folder.name}.part"), ignore_errors=True)
            draft.mkdir(parents=True)
            # A command's peak memory starts from its parent's, so the parent must stay small.
            apart(make, self, draft, *arguments)
            draft.rename(folder)
        return folder

    def pair(self, make: Callable[..., None], *arguments: object) -> list[Path]:
        folder = self.input(make, *arguments)
        return [min(folder.glob(f"{date}*")) for date in ("before", "after")]

    def new_path(self, suffix: str = "") -> Path:
        return self.out / f"{uuid.uuid4().hex[:8]}{suffix}"

    def result(self, make: Callable[..., None], side: int) -> Path:
        """What `detect` makes of a pair by default. Every case of one run shares it."""
        if not (folder := self.shared / f"{make.__name__}-{side}").exists():
            timed(["detect", *self.pair(make, side), "-o", folder])
        return folder

    def detect(self, name: str, side: int, *arguments: object) -> Step:
        cost = timed(["detect", *arguments, "-o", out := self.new_path()])
        shutil.rmtree(out)
        return Step(name, cost, side**2)
