"""What training minimises."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from landshift.errors import ModelError
from landshift.nn.layers import resized
from landshift.nn.registry import is_built_in
from landshift.nn.scoring import change_logit, normalise
from landshift.training.batches import Batch
from landshift.training.devices import mixed_precision
from landshift.training.losses import USUAL_LOSS, mask_loss


class Objective(nn.Module):
    """From a batch to its loss: the recipe's on every head, or else the network's own."""

    def __init__(self, net: nn.Module, loss: Mapping[Any, float] | None = None, bfloat16: bool = True) -> None:
        super().__init__()
        self.net, self.mixed = net.train(), bfloat16
        self.own_loss = loss is None and hasattr(net, "training_loss")
        self.weights = loss or dict(getattr(net, "default_loss", USUAL_LOSS))
        self.layout = torch.channels_last if is_built_in(net) else torch.contiguous_format

    def forward(self, batch: Batch) -> Tensor:
        net: Any = self.net
        dates = [normalise(date * 255).contiguous(memory_format=self.layout) for date in (batch.before, batch.after)]
        with mixed_precision(batch.label.device) if self.mixed else nullcontext():
            if self.own_loss:
                return net.training_loss(*dates, (batch.label[:, 0] >= 0.5).long())
            heads = net.training_logits(*dates) if hasattr(net, "training_logits") else [net(*dates)]
        return torch.stack([mask_loss(_log_odds(head, batch.label), batch.label, self.weights) for head in heads]).sum()


def _log_odds(logits: Tensor, label: Tensor) -> Tensor:
    if not isinstance(logits, Tensor) or logits.ndim != 4 or logits.shape[1] < 2:
        raise ModelError(
            "A network must give logits as N×classes×H×W, with a channel for no change. Correct its forward."
        )
    logit = change_logit(logits)
    return logit if logit.shape == label.shape else resized(logit, label.shape[-2:])
