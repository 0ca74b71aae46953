"""What training minimises."""


import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.training.batches import Batch
from landshift.training.devices import mixed_precision
from landshift.training.scoring import change_logit, normalise


class Objective(nn.Module):
    """A network with its loss: from a batch to the number to minimise."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net.train()

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.label.device):
            logits = self.net(*_network_inputs(batch))
        return mask_loss(change_logit(logits), batch.label)


def mask_loss(logit: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus Dice pooled over the batch so that rare change still counts.

    Dice is written with the absolute error, which makes it least where the score equals a soft target.
    """
    score = logit.sigmoid()
    dice = (score - target).abs().sum() / (score.sum() + target.sum() + 1)
    return functional.binary_cross_entropy_with_logits(logit, target) + dice


def _network_inputs(batch: Batch) -> list[Tensor]:
    return [normalise(date * 255).contiguous(memory_format=torch.channels_last) for date in (batch.before, batch.after)]
