"""From 8-bit pictures to sentences."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray

from landshift.bundles.bundle import Bundle
from landshift.errors import ModelError
from landshift.nn.devices import choose_device, for_inference
from landshift.nn.mci.network import MCI
from landshift.nn.scoring import Scorer
from landshift.nn.weights import load

_BATCH_PX = 8 * 256**2


@dataclass(frozen=True)
class Writer:
    scorer: Scorer
    """Of an MCI in eval mode."""

    @classmethod
    def open(cls, bundle: Bundle, device: str) -> "Writer":
        # In bfloat16, a near tie between two words could fall either way from one batch to another.
        net, _ = for_inference(load(bundle.folder), bfloat16=False)
        if not isinstance(net, MCI):
            raise ModelError(f"{bundle.card.name} is not an mci network, and no other writes sentences.")
        return cls(Scorer(net, bundle.card.normalisation).to(choose_device(device)))

    @torch.inference_mode()
    def __call__(self, before: NDArray[np.uint8], after: NDArray[np.uint8]) -> list[str]:
        """Both are (N, band, row, col)."""
        net = cast(MCI, self.scorer.net)
        device, count = next(net.parameters()).device, max(1, _BATCH_PX // (before.shape[-2] * before.shape[-1]))
        sentences = []
        for start in range(0, len(before), count):
            dates = (torch.tensor(date[start : start + count], device=device) for date in (before, after))
            sentences += net.sentences(net.look(*map(self.scorer.normalised, dates), mask=False)[1])
        return sentences
