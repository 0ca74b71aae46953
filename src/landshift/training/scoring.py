"""From pixel values to a network's input, and from its logits to a score."""

import torch
from torch import Tensor, nn

CENTRE = 128
SPREAD = 64
"""Networks take (value - CENTRE) / SPREAD in every band, so an 8-bit graph can use the pixels as they are."""


def normalise(values: Tensor) -> Tensor:
    """`values` run from 0 to 255."""
    return (values.float() - CENTRE) / SPREAD


def change_logit(logits: Tensor) -> Tensor:
    """(N, classes, H, W) to the log odds (N, 1, H, W) of any change."""
    none, kinds = logits[:, :1].float(), logits[:, 1:].float()
    return (kinds if kinds.shape[1] == 1 else kinds.logsumexp(1, keepdim=True)) - none


class Scorer(nn.Module):
    """A network with the inputs and outputs of a bundle's ONNX graph."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, before: Tensor, after: Tensor) -> tuple[Tensor, ...]:
        """uint8 (1, band, H, W) to `score` (1, H, W), and `kind` if there are several kinds of change."""
        logits = self.net(normalise(before), normalise(after))
        score = change_logit(logits).sigmoid().squeeze(1)
        if logits.shape[1] == 2:
            return (score,)
        return score, (logits[:, 1:].argmax(1) + 1).to(torch.uint8)
