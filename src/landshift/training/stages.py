"""From a recipe and scenes in memory to a trained network."""

from collections.abc import Sequence

import torch

from landshift.datasets.scene import Scene
from landshift.nn import build
from landshift.nn.mambabcd import MambaBCD
from landshift.nn.synercd.network import SynerCD
from landshift.progress import Progress, silent
from landshift.training.crops import CropSampler
from landshift.training.loop import Fit, fit
from landshift.training.objective import Objective
from landshift.training.recipe import Recipe

CLASSES = 2


def follow_recipe(
    recipe: Recipe, sampler: CropSampler, validation_scenes: Sequence[Scene], progress: Progress = silent
) -> Fit:
    torch.manual_seed(recipe.seed)
    network = recipe.network
    net = build(
        network.architecture, bands=sampler.bands, classes=CLASSES, pretrained=network.pretrained, **network.settings
    )
    if isinstance(net, MambaBCD | SynerCD) and not network.pretrained:
        net.fetch_parts()
    return fit(
        Objective(net, recipe.loss, recipe.schedule.bfloat16),
        sampler,
        validation_scenes,
        recipe.schedule,
        recipe.augmentation,
        progress=progress,
    )
