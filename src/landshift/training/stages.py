"""A recipe's stages, one after another. Each starts from the best weights of the last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import nn

from landshift.bundles.bundle import Normalisation
from landshift.datasets.scene import Scene
from landshift.nn.mci.network import MCI
from landshift.progress import Progress, silent
from landshift.training.captions.lessons import LessonSampler
from landshift.training.captions.validation import caption_measures, describe_scenes
from landshift.training.crops import CropSampler
from landshift.training.devices import mixed_precision
from landshift.training.journal import Journal, Position
from landshift.training.learner import Learner
from landshift.training.loop import Loop
from landshift.training.multitask.strategy import Strategy
from landshift.training.multitask.tasks import cost_px, on_views, with_tasks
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
    lessons = None
    if isinstance(net, MCI) and net.captions is not None:
        lessons = LessonSampler(table, net.vocabulary, recipe.captions)

    def judge(stage: Stage, average: Any) -> dict[str, float]:
        mine, scores = range(team.process_index, len(validation_scenes), team.num_processes), dict[str, float]()
        with mixed_precision(team, recipe.schedule.bfloat16):
            if "mask" in stage.tasks:
                predict = torch_predictor(average, start.normalisation)
                counts = count_scores(predict, map(validation_scenes.__getitem__, mine))
                scores |= measures(team.reduce(torch.from_numpy(counts).to(team.device), "sum").cpu().numpy())
            if "caption" in stage.tasks:
                described = describe_scenes(average, start.normalisation, map(validation_scenes.__getitem__, mine))
                scores |= caption_measures(gather_object(described))
        return scores | {stage.schedule.select: sum(scores[part] for part in stage.schedule.select.split("+"))}

    stages = _settled(recipe, start, table, lessons is not None)
    while True:
        stage = stages[at.stage]
        autocast, strategy = partial(mixed_precision, team, stage.schedule.bfloat16), None
        if lessons and len(stage.tasks) > 1:
            strategy = Strategy(recipe.multitask, math.ceil(len(lessons.scenes) / stage.schedule.batch))
        objective = Objective(net, stage.loss, start.normalisation, autocast, strategy)
        learner = Learner(objective, stage.schedule, team)
        sampler = CropSampler(table, recipe.data.real_per_synthetic if stage.synthetic else math.inf)
        loop = Loop(learner, sampler, stage, partial(judge, stage), recipe.seed, team, journal, progress)
        if lessons and "caption" in stage.tasks:
            if saved:  # views must come from the backbone as it was left
                learner.restore(saved)
            loop.lessons = lessons.from_views(objective.view, progress) if on_views(stage) else lessons.draw
        net.load_state_dict(loop.run(at, saved, as_found=start.whole and at.stage == 0))
        for weight in learning:
            weight.requires_grad_()
        if at.stage + 1 == len(stages):
            net.eval()
            return at
        at, saved = at.next_stage(), {}


def _settled(recipe: Recipe, start: Start, table: PixelTable, captions: bool) -> list[Stage]:
    """Epochs become steps, the minutes are shared out by the pixels that each stage would see, and rates are known."""
    stages = with_tasks(recipe.whole_stages(), captions=captions)
    step_px = [stage.schedule.batch * cost_px(stage) ** 2 for stage in stages]
    captioned = sum(map(bool, table.captions))
    steps = [
        math.ceil(
            stage.schedule.epochs
            * (captioned / stage.schedule.batch if "caption" in stage.tasks else len(table.real.pixels) / px)
        )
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
