"""What training minimises."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from landshift.nn.scoring import change_logit, normalise
from landshift.training.batches import Batch
from landshift.training.devices import mixed_precision
from landshift.training.losses import USUAL_LOSS, mask_loss


class Objective(nn.Module):
    """From a batch to its loss: the recipe's on every head, or else the network's own."""

    def __init__(self, net: nn.Module, loss: Mapping[Any, float] | None = None) -> None:
        super().__init__()
        self.net = net.train()
        self.own_loss = loss is None and hasattr(net, "training_loss")
        self.weights = loss or dict(getattr(net, "default_loss", USUAL_LOSS))

    def forward(self, batch: Batch) -> Tensor:
        net: Any = self.net
        dates = [
            normalise(date * 255).contiguous(memory_format=torch.channels_last) for date in (batch.before, batch.after)
        ]
        with mixed_precision(batch.label.device):
            if self.own_loss:
                return net.training_loss(*dates, (batch.label[:, 0] >= 0.5).long())
            heads = net.training_logits(*dates) if hasattr(net, "training_logits") else [net(*dates)]
        return torch.stack([mask_loss(change_logit(logits), batch.label, self.weights) for logits in heads]).sum()
