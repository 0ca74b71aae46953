"""What training minimises."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.nn import functional

from landshift.bundles.bundle import Normalisation
from landshift.nn.layers import resized
from landshift.nn.mci.captions import View
from landshift.nn.mci.vocabulary import NULL
from landshift.nn.registry import is_built_in
from landshift.nn.scoring import Scorer, heads_of, split_logits
from landshift.training.captions.lessons import Lesson
from landshift.training.crops import ANY_KIND, Batch
from landshift.training.losses import USUAL_LOSS, mask_loss
from landshift.training.multitask.strategy import Strategy

_SURE = 30.0
"""Log odds at which no loss is left."""
_KIND_WEIGHT = 0.2
_IGNORED = -100
"""What torch's own losses leave out by default."""


class Objective(nn.Module):
    """From a batch to each task's loss. For masks: the recipe's on every head, or else the network's own."""

    def __init__(
        self,
        net: nn.Module,
        loss: Mapping[Any, float] | None = None,
        normalisation: Normalisation | None = None,
        autocast: Callable[[], AbstractContextManager[Any]] = nullcontext,
        strategy: Strategy | None = None,
    ) -> None:
        """Lessons teach masks too if there is a `strategy` for the two tasks."""
        super().__init__()
        self.strategy = strategy
        self.scorer, self.autocast = Scorer(net, normalisation), autocast
        self.own_loss = loss is None and hasattr(net, "training_loss")
        self.weights = loss or dict(getattr(net, "default_loss", USUAL_LOSS))
        self.layout = torch.channels_last if is_built_in(net) else torch.contiguous_format

    def forward(self, batch: Batch | Lesson) -> dict[str, Tensor]:
        if isinstance(batch, Lesson):
            return self._with_captions(batch)
        net: Any = self.scorer.net
        dates = self._dates(batch)
        with self.autocast():
            if self.own_loss:
                return {"mask": net.training_loss(*dates, _class_values(batch))}
            if hasattr(net, "training_logits"):
                heads = [split_logits(logits) for logits in net.training_logits(*dates)]
            else:
                heads = [heads_of(net, *dates)]
        return {"mask": torch.stack([self._loss(change, kinds, batch) for change, kinds in heads]).sum()}

    def view(self, batch: Batch) -> View:
        net: Any = self.scorer.net
        with self.autocast():
            return net.look(*self._dates(send_to_device(batch, next(net.parameters()).device)), mask=False)[1]

    def _with_captions(self, lesson: Lesson) -> dict[str, Tensor]:
        net: Any = self.scorer.net
        (shown, tokens), both = lesson, self.strategy is not None
        with self.autocast():
            logits, view = (None, shown) if isinstance(shown, View) else net.look(*self._dates(shown), mask=both)
            words = net.word_logits(view, tokens[..., :-1])
        caption = functional.cross_entropy(words.float().flatten(0, 2), tokens[..., 1:].flatten(), ignore_index=NULL)
        if both and logits is not None and isinstance(shown, Batch):
            return {"mask": self._loss(*split_logits(logits), shown), "caption": caption}
        return {"caption": caption}

    def _dates(self, batch: Batch) -> list[Tensor]:
        return [self.scorer.normalised(date * 255).contiguous(memory_format=self.layout) for date in batch[:2]]

    def _loss(self, change: Tensor, kinds: Tensor | None, batch: Batch) -> Tensor:
        """Whether a pixel changed and, if so, how: together, the cross-entropy over all classes."""
        change = change.float() if change.shape == batch.label.shape else resized(change.float(), batch.label.shape[2:])
        known = batch.known.round()
        loss = mask_loss(change * known - _SURE * (1 - known), batch.label * known, self.weights)
        if kinds is None:
            return loss
        kind, label = (
            functional.interpolate(v, kinds.shape[2:], mode="nearest-exact") for v in (batch.kind, batch.label)
        )
        told = (label >= 0.5) & (kind > 0) & (kind != ANY_KIND)
        each = functional.cross_entropy(kinds.float(), ((kind - 1) * told)[:, 0].long(), reduction="none")
        return loss + _KIND_WEIGHT * (each * told[:, 0]).sum() / told.sum().clamp(min=1)


def _class_values(batch: Batch) -> Tensor:
    """(N, row, col), as a network's own loss takes them."""
    values = batch.kind * (batch.label >= 0.5)
    return torch.where((batch.known < 0.5) | (values == ANY_KIND), _IGNORED, values)[:, 0].long()
