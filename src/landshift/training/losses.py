"""Losses on the log odds of change, as (N, 1, H, W), against a target from 0 to 1. Each pools the batch."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional

_FOCUS = 2
_MARGIN = 2.0


def dice(logit: Tensor, target: Tensor) -> Tensor:
    """With smoothing 1. Written with the absolute error, it is least where the score equals a soft target."""
    score = logit.sigmoid()
    return (score - target).abs().sum() / (score.sum() + target.sum() + 1)


def focal(logit: Tensor, target: Tensor) -> Tensor:
    each = functional.binary_cross_entropy_with_logits(logit, target, reduction="none")
    return ((logit.sigmoid() - target).abs() ** _FOCUS * each).mean()


def contrastive(logit: Tensor, target: Tensor) -> Tensor:
    """Batch-balanced: unchanged pixels are drawn to distance 0, and changed ones pushed past the margin.

    The distance is the score times the margin.
    """
    distance = _MARGIN * logit.sigmoid()
    halves = ((1 - target, distance), (target, _MARGIN - distance))
    return torch.stack([(weight * miss**2).sum() / weight.sum().clamp(min=1) for weight, miss in halves]).mean()


def lovasz(logit: Tensor, target: Tensor) -> Tensor:
    """Lovász-softmax (Berman et al. 2018): a smooth IoU, averaged over the classes that are present."""
    changed = (target.flatten() >= 0.5).float()
    # With two classes, both have the same errors, so one sort serves.
    errors, order = (changed - logit.flatten().sigmoid()).abs().sort(descending=True)
    truth = torch.stack([1 - changed[order], changed[order]])
    sizes = truth.sum(1, keepdim=True)
    jaccard = 1 - (sizes - truth.cumsum(1)) / (sizes + (1 - truth).cumsum(1))
    by_class = jaccard.diff(dim=1, prepend=torch.zeros_like(sizes)) @ errors
    present = sizes[:, 0] > 0
    return (by_class * present).sum() / present.sum()


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": functional.binary_cross_entropy_with_logits,
    "dice": dice,
    "focal": focal,
    "contrastive": contrastive,
    "lovasz": lovasz,
}
USUAL_LOSS = (("cross_entropy", 1.0), ("dice", 1.0))


def mask_loss(logit: Tensor, target: Tensor, weights: Mapping[str, float] | None = None) -> Tensor:
    terms = [weight * LOSSES[name](logit, target) for name, weight in dict(weights or USUAL_LOSS).items() if weight]
    return torch.stack(terms).sum()
