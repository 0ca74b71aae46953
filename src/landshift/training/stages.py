"""A recipe's stages, one after another. Each starts from the best weights of the last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from accelerate import Accelerator
from torch import nn

from landshift.bundles.bundle import Normalisation
from landshift.datasets.scene import Scene
from landshift.progress import Progress, silent
from landshift.training.crops import CropSampler
from landshift.training.devices import mixed_precision
from landshift.training.journal import Journal, Position
from landshift.training.learner import Learner
from landshift.training.loop import Loop
from landshift.training.objective import Objective
from landshift.training.pixels import PixelTable
from landshift.training.recipe import Recipe, Stage
from landshift.training.validation import count_scores, measures, torch_predictor

_USUAL_LEARNING_RATE = 1e-3
_FINE_TUNING_SHARE = 0.5
"""Of the architecture's learning rate."""


@dataclass(frozen=True)
class Start:
    net: nn.Module
    normalisation: Normalisation | None = None
    tuned: bool = False
    """Whether it has a trained bundle's weights."""
    whole: bool = False
    """Whether it has nothing else."""


def follow_recipe(
    recipe: Recipe,
    start: Start,
    table: PixelTable,
    validation_scenes: Sequence[Scene],
    team: Accelerator,
    journal: Journal,
    progress: Progress = silent,
) -> Position:
    """Train `start.net` in place, from wherever the journal has come to."""
    net, (at, saved) = start.net, journal.read()
    learning = [weight for weight in net.parameters() if weight.requires_grad]

    def judge(average: nn.Module) -> dict[str, float]:
        mine = (validation_scenes[i] for i in range(team.process_index, len(validation_scenes), team.num_processes))
        with mixed_precision(team, recipe.schedule.bfloat16):
            counts = count_scores(torch_predictor(average, start.normalisation), mine)
        pooled = team.reduce(torch.from_numpy(counts).to(team.device), "sum")
        return measures(pooled.cpu().numpy())

    stages = _settled(recipe, start, table)
    while True:
        stage = stages[at.stage]
        autocast = partial(mixed_precision, team, stage.schedule.bfloat16)
        learner = Learner(Objective(net, stage.loss, start.normalisation, autocast), stage.schedule, team)
        sampler = CropSampler(table, recipe.data.real_per_synthetic if stage.synthetic else math.inf)
        loop = Loop(learner, sampler, stage, judge, recipe.seed, team, journal, progress)
        net.load_state_dict(loop.run(at, saved, as_found=start.whole and at.stage == 0))
        for weight in learning:
            weight.requires_grad_()
        if at.stage + 1 == len(stages):
            net.eval()
            return at
        at, saved = at.next_stage(), {}


def _settled(recipe: Recipe, start: Start, table: PixelTable) -> list[Stage]:
    """Epochs become steps, the minutes are shared out by the pixels that each stage would see, and rates are known."""
    stages = recipe.whole_stages()
    step_px = [stage.schedule.batch * stage.schedule.crop_px**2 for stage in stages]
    steps = [
        math.ceil(stage.schedule.epochs * len(table.real.pixels) / px)
        if stage.schedule.epochs
        else stage.schedule.steps
        for stage, px in zip(stages, step_px, strict=True)
    ]
    total_px = sum(count * px for count, px in zip(steps, step_px, strict=True))
    usual_rate = getattr(start.net, "default_learning_rate", _USUAL_LEARNING_RATE)
    settled = []
    for stage, count, px in zip(stages, steps, step_px, strict=True):
        known = {
            "steps": max(1, round(count * (recipe.schedule.total_steps or sum(steps)) / sum(steps))),
            "minutes": recipe.schedule.minutes and recipe.schedule.minutes * count * px / total_px,
            "learning_rate": stage.schedule.learning_rate or usual_rate * (_FINE_TUNING_SHARE if start.tuned else 1),
        }
        settled.append(stage.model_copy(update={"schedule": stage.schedule.model_copy(update=known)}))
    return settled
