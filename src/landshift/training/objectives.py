"""What training minimises. Each objective takes a batch and gives the loss."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.errors import SettingError
from landshift.training.batches import Batch
from landshift.training.devices import mixed_precision
from landshift.training.recipe import Teacher
from landshift.training.scoring import change_logit, normalise


class Objective(nn.Module):
    """Learn from the labels."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net.train()

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.label.device):
            logits = self.net(*_network_inputs(batch))
        return mask_loss(change_logit(logits), batch.label)


class Distillation(Objective):
    """Learn from the labels, and from a trained teacher's scores and features."""

    def __init__(self, net: nn.Module, teacher: nn.Module, settings: Teacher, bands: int) -> None:
        student_channels, teacher_channels = matching_channels(net, teacher, bands)
        super().__init__(net)
        self.teacher = teacher.eval().requires_grad_(False)
        self.settings = settings
        self.adapters = nn.ModuleList(
            nn.Conv2d(ours, theirs, 1) for ours, theirs in zip(student_channels, teacher_channels, strict=True)
        )

    def forward(self, batch: Batch) -> Tensor:
        dates = _network_inputs(batch)
        with mixed_precision(batch.label.device):
            logits, features = _with_features(self.net, dates)
            taught_logits, taught_features = _with_features(self.teacher, dates)
            distances = [
                1 - functional.cosine_similarity(adapter(ours), theirs).float().mean((1, 2))
                for adapter, ours, theirs in zip(self.adapters, features, taught_features, strict=True)
            ]
        # The teacher has seen no drawn buildings, so it has no say on them.
        known = 1 - batch.drawn
        target = torch.lerp(batch.label, change_logit(taught_logits).sigmoid(), known * self.settings.score_share)
        # An encoder's features hold one date after the other.
        imitation = sum((distance.view(-1, len(known)) * known.flatten()).mean() for distance in distances)
        return mask_loss(change_logit(logits), target) + self.settings.feature_weight * imitation


def mask_loss(logit: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus Dice pooled over the batch so that rare change still counts.

    Dice is written with the absolute error, which makes it least where the score equals a soft target.
    """
    score = logit.sigmoid()
    dice = (score - target).abs().sum() / (score.sum() + target.sum() + 1)
    return functional.binary_cross_entropy_with_logits(logit, target) + dice


@torch.no_grad()
def matching_channels(student: nn.Module, teacher: nn.Module, bands: int) -> tuple[list[int], list[int]]:
    """The channels of each network's features, which must otherwise have the same shapes."""
    shapes = []
    for net in (student, teacher):
        blank = torch.zeros(1, bands, 64, 64, device=next(net.parameters()).device)
        shapes.append([features.shape for features in _with_features(net.eval(), [blank, blank])[1]])
    ours, theirs = shapes
    if [(shape[0], shape[2:]) for shape in ours] != [(shape[0], shape[2:]) for shape in theirs]:
        raise SettingError(
            "The teacher's features do not line up with the network's. Give both the same number of levels."
        )
    return [shape[1] for shape in ours], [shape[1] for shape in theirs]


def _with_features(net: Any, dates: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
    return net.logits_and_features(*dates) if hasattr(net, "logits_and_features") else (net(*dates), [])


def _network_inputs(batch: Batch) -> list[Tensor]:
    return [normalise(date * 255).contiguous(memory_format=torch.channels_last) for date in (batch.before, batch.after)]
