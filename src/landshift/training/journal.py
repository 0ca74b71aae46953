"""What a run writes as it goes: the checkpoint that `--resume` reads, TensorBoard's logs, and the curves."""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.torch
from pydantic import BaseModel, ValidationError
from torch import Tensor

from landshift.errors import SettingError
from landshift.nn.weights import stored_tensors

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

log = logging.getLogger(__name__)

FOLDER = "training"
CHECKPOINT_FILE = "checkpoint.safetensors"
CURVES_FILE = "curves.png"
_LEAST_SECONDS_BETWEEN = 10
_SAVING_SHARE = 0.01


class Point(BaseModel):
    step: int
    scores: dict[str, float]


class Position(BaseModel):
    """How far a run has come. The first three are of the whole run; the rest start afresh with each stage."""

    steps: int = 0
    curve: list[Point] = []
    losses: list[Point] = []
    stage: int = 0
    stage_steps: int = 0
    seconds: float = 0
    validating_seconds: float = 0
    done: float = 0
    turns: int = 0
    """Validations that have fallen due."""
    best: float = -1
    since_best: int = 0

    def next_stage(self) -> "Position":
        return Position(steps=self.steps, curve=self.curve, losses=self.losses, stage=self.stage + 1)


class Journal:
    def __init__(self, folder: Path, identity: str, *, resume: bool = False, writes: bool = True) -> None:
        """`identity` stands for the recipe and the data. Of several processes, only one `writes`."""
        self._folder, self._identity, self._resume, self._writes = folder, identity, resume, writes
        self._next_save = time.monotonic() + _LEAST_SECONDS_BETWEEN
        self._board: SummaryWriter | None = None

    def read(self) -> tuple[Position, dict[str, Tensor]]:
        """The last checkpoint, or the start."""
        file = self._folder / CHECKPOINT_FILE
        if not (self._resume and file.exists()):
            return Position(), {}
        try:
            with safetensors.safe_open(file, "pt") as opened:
                notes = opened.metadata()
            position = Position.model_validate_json(notes["position"])
        except (safetensors.SafetensorError, ValidationError, KeyError, TypeError) as error:
            raise SettingError(f"{file} is damaged. Start again, with --overwrite in place of --resume.") from error
        if notes["identity"] != self._identity:
            raise SettingError(
                f"{file} is from a run with other data, options or recipe. Give the same command as then, "
                "or start again, with --overwrite in place of --resume."
            )
        log.info("Resuming after step %d.", position.steps)
        return position, safetensors.torch.load(file.read_bytes())

    @property
    def due(self) -> bool:
        return self._writes and time.monotonic() >= self._next_save

    def save(self, position: Position, tensors: dict[str, Tensor]) -> None:
        if not self._writes:
            return
        started, draft = time.monotonic(), self._folder / f".{CHECKPOINT_FILE}"
        self._folder.mkdir(parents=True, exist_ok=True)
        notes = {"identity": self._identity, "position": position.model_dump_json()}
        draft.write_bytes(safetensors.torch.save(stored_tensors(tensors), notes))
        draft.replace(self._folder / CHECKPOINT_FILE)
        self._next_save = started + max(_LEAST_SECONDS_BETWEEN, (time.monotonic() - started) / _SAVING_SHARE)

    def note(self, group: str, point: Point) -> None:
        if not self._writes:
            return
        if self._board is None:
            from torch.utils.tensorboard import SummaryWriter  # slow to import

            # Whatever an earlier attempt logged from this step on is hidden.
            self._board = SummaryWriter(str(self._folder), purge_step=point.step, flush_secs=10)
        for name, value in point.scores.items():
            self._board.add_scalar(f"{group}/{name}", value, point.step)

    def close(self) -> None:
        if self._board is not None:
            self._board.close()

    def finish(self, position: Position) -> None:
        """Once the bundle is written, the curves take the checkpoint's place."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 3.4), layout="constrained")
        panels = {"Training loss": position.losses, "Validation": position.curve}
        for axes, (title, points) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            for name in dict.fromkeys(name for point in points for name in point.scores):
                have = [point for point in points if name in point.scores]
                style = ".-" if len(have) < 40 else "-"
                axes.plot([point.step for point in have], [point.scores[name] for point in have], style, label=name)
            axes.set(title=title, xlabel="step")
            axes.legend(frameon=False)
            axes.grid(alpha=0.3)
        figure.savefig(self._folder / CURVES_FILE, dpi=120)
        (self._folder / CHECKPOINT_FILE).unlink(missing_ok=True)
