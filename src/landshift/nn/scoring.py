"""From pixel values to a network's input, and from its logits to a score."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.bundles.bundle import Normalisation
from landshift.errors import ModelError

CENTRE = 128
SPREAD = 64
"""Networks take (value - CENTRE) / SPREAD in every band, so an 8-bit graph can use the pixels as they are."""

Heads = tuple[Tensor, Tensor | None]
"""The log odds of change, and the logits of its kinds if there are several."""


def normalise(values: Tensor) -> Tensor:
    """`values` run from 0 to 255."""
    return (values.float() - CENTRE) / SPREAD


def is_usual(normalisation: Normalisation) -> bool:
    return set(normalisation.mean) == {CENTRE} and set(normalisation.std) == {SPREAD}


def change_logit(logits: Tensor) -> Tensor:
    """(N, classes, H, W) to the log odds (N, 1, H, W) of any change."""
    none, kinds = logits[:, :1].float(), logits[:, 1:].float()
    return (kinds if kinds.shape[1] == 1 else kinds.logsumexp(1, keepdim=True)) - none


def split_logits(logits: Tensor) -> Heads:
    if not isinstance(logits, Tensor) or logits.ndim != 4 or logits.shape[1] < 2:
        raise ModelError(
            "A network must give logits as N×classes×H×W, with a channel for no change. Correct its forward."
        )
    return change_logit(logits), logits[:, 1:] if logits.shape[1] > 2 else None


def heads_of(net: Any, before: Tensor, after: Tensor) -> Heads:
    """A network whose kinds are coarser than its pixels gives them apart, which spares a softmax for every pixel."""
    return net.change_and_kinds(before, after) if _kinds_stride(net) > 1 else split_logits(net(before, after))


def _kinds_stride(net: nn.Module) -> int:
    return getattr(net, "kinds_stride", 1)


class Scorer(nn.Module):
    """A network with the inputs and outputs of a bundle's ONNX graph."""

    mean_and_std: Tensor | None

    def __init__(
        self, net: nn.Module, normalisation: Normalisation | None = None, number_type: torch.dtype = torch.float32
    ) -> None:
        super().__init__()
        self.net, self.number_type = net, number_type
        given = None
        if normalisation is not None and not is_usual(normalisation):
            given = torch.tensor([normalisation.mean, normalisation.std])[..., None, None]
        self.register_buffer("mean_and_std", given)

    def forward(self, before: Tensor, after: Tensor) -> tuple[Tensor, ...]:
        """uint8 (1, band, H, W) to `score` (1, H, W), and `kind` if there are several kinds of change."""
        change, kinds = heads_of(self.net, self.normalised(before), self.normalised(after))
        score = change.float().sigmoid().squeeze(1)
        if kinds is None:
            return (score,)
        kind = (kinds.argmax(1, keepdim=True) + 1).to(torch.uint8)
        if (stride := _kinds_stride(self.net)) > 1:
            kind = functional.interpolate(kind, scale_factor=float(stride))
        return score, kind.squeeze(1)

    def normalised(self, values: Tensor) -> Tensor:
        if self.mean_and_std is None:
            return normalise(values).to(self.number_type)
        return ((values.float() - self.mean_and_std[0]) / self.mean_and_std[1]).to(self.number_type)
