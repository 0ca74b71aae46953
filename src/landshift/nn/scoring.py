"""From pixel values to a network's input, and from its logits to a score."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.bundles.bundle import Normalisation
from landshift.nn.compact import FINEST_STRIDE, Compact

CENTRE = 128
SPREAD = 64
"""Networks take (value - CENTRE) / SPREAD in every band, so an 8-bit graph can use the pixels as they are."""


def normalise(values: Tensor) -> Tensor:
    """`values` run from 0 to 255."""
    return (values.float() - CENTRE) / SPREAD


def is_usual(normalisation: Normalisation) -> bool:
    return set(normalisation.mean) == {CENTRE} and set(normalisation.std) == {SPREAD}


def change_logit(logits: Tensor) -> Tensor:
    """(N, classes, H, W) to the log odds (N, 1, H, W) of any change."""
    none, kinds = logits[:, :1].float(), logits[:, 1:].float()
    return (kinds if kinds.shape[1] == 1 else kinds.logsumexp(1, keepdim=True)) - none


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
        dates = self.normalised(before), self.normalised(after)
        if isinstance(self.net, Compact) and self.net.kinds:  # spares a softmax for every pixel
            change, kinds = self.net.change_and_kinds(*dates)
            kind = (kinds.argmax(1, keepdim=True) + 1).to(torch.uint8)  # type: ignore[union-attr]
            return change.float().sigmoid().squeeze(1), functional.interpolate(
                kind, scale_factor=float(FINEST_STRIDE)
            ).squeeze(1)
        logits = self.net(*dates)
        score = change_logit(logits).sigmoid().squeeze(1)
        if logits.shape[1] == 2:
            return (score,)
        return score, (logits[:, 1:].argmax(1) + 1).to(torch.uint8)

    def normalised(self, values: Tensor) -> Tensor:
        if self.mean_and_std is None:
            return normalise(values).to(self.number_type)
        return ((values.float() - self.mean_and_std[0]) / self.mean_and_std[1]).to(self.number_type)
