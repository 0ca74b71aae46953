"""A recipe's stages, from scenes in memory to a trained network."""

from collections.abc import Sequence

import torch
from torch import nn

from landshift.datasets.scene import Scene
from landshift.nn import build
from landshift.progress import Progress, silent
from landshift.training.crops import CropSampler
from landshift.training.loop import Fit, fit
from landshift.training.objectives import Distillation, Objective, matching_channels
from landshift.training.recipe import Network, Recipe

CLASSES = 2


def follow_recipe(
    recipe: Recipe, sampler: CropSampler, validation_scenes: Sequence[Scene], progress: Progress = silent
) -> Fit:
    """Train the teacher, if there is one, and then the network."""
    bands = sampler.bands
    # Built first, so that a fault in it shows before the teacher's time is spent.
    torch.manual_seed(recipe.seed)
    net = _build(recipe.network, bands)
    if recipe.teacher is None:
        objective = Objective(net)
    else:
        torch.manual_seed(recipe.seed)
        teacher = _build(recipe.teacher.network, bands)
        matching_channels(net, teacher, bands)
        teacher = fit(
            Objective(teacher),
            sampler,
            validation_scenes,
            recipe.teacher.schedule,
            recipe.augmentation.model_copy(update={"draw_buildings": 0}),
            stage="Training the teacher",
            progress=progress,
        ).net
        torch.manual_seed(recipe.seed + 1)
        objective = Distillation(net, teacher, recipe.teacher, bands)
    return fit(objective, sampler, validation_scenes, recipe.schedule, recipe.augmentation, progress=progress)


def _build(network: Network, bands: int) -> nn.Module:
    return build(network.architecture, bands=bands, classes=CLASSES, pretrained=network.pretrained, **network.settings)
