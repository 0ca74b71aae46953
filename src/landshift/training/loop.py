"""The training loop, for one stage of any network."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from landshift.errors import SettingError
from landshift.progress import Progress
from landshift.training.batches import draw_batch
from landshift.training.captions.lessons import Lesson
from landshift.training.crops import Batch, CropSampler
from landshift.training.devices import average_over, replayable
from landshift.training.journal import Journal, Point, Position
from landshift.training.learner import Learner
from landshift.training.recipe import Schedule, Stage

log = logging.getLogger(__name__)

_AVERAGED_SHARE = 0.05
"""The moving average of the weights spans about this share of the steps so far."""
_VALIDATING_SHARE = 0.15
"""Against the clock, validations are skipped while they have taken more than this share of the time."""
_LOSS_POINTS = 200
_PROGRESS_STEPS = 1000
_BEST = "best."


@dataclass
class Loop:
    learner: Learner
    sampler: CropSampler
    stage: Stage
    """With its steps or minutes, and its learning rate, settled."""
    judge: Callable[[nn.Module], dict[str, float]]
    """A network's scores on the validation scenes."""
    seed: int
    team: Accelerator
    journal: Journal
    progress: Progress
    lessons: Callable[[int], Lesson] | None = None
    """In a stage that learns captions, draws so many whole pairs, in place of the sampler's crops."""

    def run(self, at: Position, saved: dict[str, Tensor], *, as_found: bool) -> dict[str, Tensor]:
        """Go on from `at`, which moves along, and give the weights that validated best.

        If `as_found`, the weights that it starts from may be those.
        """
        schedule, learner = self.stage.schedule, self.learner
        self._at, self._best = at, {name.removeprefix(_BEST): v for name, v in saved.items() if name.startswith(_BEST)}
        self._started = time.monotonic() - at.seconds
        if saved:
            learner.restore(saved)
        elif as_found:
            self._validate()
        step = self._stepper()
        while at.done < 1:
            learner.rate.fill_((schedule.learning_rate or 0) * _rate_share(at.done, schedule))
            learner.blend.fill_(1 / (1 + _AVERAGED_SHARE * at.stage_steps) if schedule.average else 1)
            losses = {task: float(loss) for task, loss in step().items()}
            if not all(map(math.isfinite, losses.values())):
                raise SettingError(
                    f"Training diverged at step {at.steps + 1}. Lower learning_rate ({schedule.learning_rate})."
                )
            self._advance(losses)
            validating = at.done >= (at.turns + 1) / schedule.validations
            if validating:
                at.turns = max(at.turns + 1, int(at.done * schedule.validations))
                if at.done == 1 or not schedule.minutes or at.validating_seconds <= _VALIDATING_SHARE * at.seconds:
                    self._validate()
            if self.journal.due or validating:
                self.journal.save(at, learner.state() | {_BEST + name: v for name, v in self._best.items()})
            self.progress(self.stage.name.capitalize(), int(at.done * _PROGRESS_STEPS), _PROGRESS_STEPS)
        return self._best

    def _stepper(self) -> Callable[[], dict[str, Tensor]]:
        schedule, team = self.stage.schedule, self.team
        pieces = schedule.accumulate * team.num_processes
        if schedule.batch % pieces or schedule.batch < 2 * pieces:
            raise SettingError(
                f"A batch of {schedule.batch} cannot be cut into {pieces} equal parts of two crops or more, for "
                f"{team.num_processes} process(es) and accumulate = {schedule.accumulate}. Change batch in the recipe."
            )

        def draw() -> Batch | Lesson:
            if self.lessons:
                return self.lessons(schedule.batch // pieces)
            return draw_batch(self.sampler, schedule.batch // pieces, schedule.crop_px, self.stage.augmentation)

        def seed(piece: int) -> None:
            # Chance depends on the step alone, so a resumed run needs no generator's state.
            key = np.random.SeedSequence([self.seed, self._at.steps, piece])
            torch.manual_seed(int(key.generate_state(1)[0]))

        def batches() -> Iterator[Batch | Lesson]:
            for piece in range(team.process_index, pieces, team.num_processes):
                seed(piece)
                yield draw()

        # Larger networks keep a GPU busy anyway, and others' code may do what a CUDA graph cannot record.
        records = getattr(self.learner.net, "records_as_cuda_graph", False)
        if not (records and pieces == 1 and self.sampler.device.type == "cuda"):
            return lambda: self.learner.learn(batches())
        replay = replayable(lambda: self.learner.learn([draw()]))

        def replayed() -> dict[str, Tensor]:
            seed(0)
            return replay()

        return replayed

    def _advance(self, losses: dict[str, float]) -> None:
        at, schedule, was = self._at, self.stage.schedule, self._at.done
        at.steps += 1
        at.stage_steps += 1
        at.seconds = self._agreed(time.monotonic() - self._started)
        at.done = min(1, at.seconds / 60 / schedule.minutes if schedule.minutes else at.stage_steps / schedule.steps)
        if int(at.done * _LOSS_POINTS) > int(was * _LOSS_POINTS):
            at.losses.append(Point(step=at.steps, scores=losses))
            self.journal.note("loss", at.losses[-1])

    def _validate(self) -> None:
        at, schedule, started = self._at, self.stage.schedule, time.monotonic()
        self.learner.agree()
        scores = self.judge(self.learner.average)
        at.curve.append(Point(step=at.steps, scores=scores))
        self.journal.note("validation", at.curve[-1])
        log.info("Step %d: validation %s %.4f", at.steps, schedule.select, scores[schedule.select])
        at.since_best = 0 if scores[schedule.select] > at.best else at.since_best + 1
        if scores[schedule.select] >= at.best:
            at.best = scores[schedule.select]
            self._best = {name: value.clone() for name, value in self.learner.average.state_dict().items()}
        if schedule.patience and at.since_best >= schedule.patience:
            at.done = 1
        at.validating_seconds += self._agreed(time.monotonic() - started)

    def _agreed(self, seconds: float) -> float:
        """Processes that went by their own clocks would stop at different steps."""
        if self.team.num_processes == 1:
            return seconds
        shared = torch.tensor(seconds, device=self.team.device)
        average_over(self.team, [shared])
        return float(shared)


def _rate_share(done: float, schedule: Schedule) -> float:
    rise = min(1, 0.01 + done / schedule.warm_up) if schedule.warm_up else 1
    return rise * {"cosine": (1 + math.cos(math.pi * done)) / 2, "linear": 1 - done, "constant": 1}[schedule.decay]
