"""Sentences from a bundle that was trained on captions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landshift.bundles.bundle import BundleCard, open_bundle
from landshift.detectors.feed import STRIDE_PX
from landshift.errors import ModelError
from landshift.extras import require_extra

_USUAL_PAIR_PX = 256

Pictures = NDArray[np.uint8]
"""(N, band, row, col), as a network is shown them."""


@dataclass(frozen=True)
class Captioner:
    card: BundleCard
    write: Callable[[Pictures, Pictures], list[str]]

    @property
    def side_px(self) -> int:
        """The size of the pairs that it learnt to describe, in whole strides."""
        return math.ceil(self.card.settings.get("pair_px", _USUAL_PAIR_PX) / STRIDE_PX) * STRIDE_PX

    def __call__(self, before: Pictures, after: Pictures) -> list[str]:
        """A sentence for each pair, in lower case and without a full stop."""
        return self.write(before, after)


def writes_captions(card: BundleCard) -> bool:
    return bool(card.settings.get("vocabulary"))


def open_captioner(bundle: str | Path, device: str = "auto") -> Captioner:
    opened = open_bundle(bundle)
    if not writes_captions(opened.card):
        raise ModelError(
            f"{opened.card.name} writes no sentences. Give a bundle that `landshift train --arch mci` made "
            "from captioned pairs."
        )
    require_extra("torch", f"Writing sentences with {opened.card.name}")
    from landshift.nn.mci.writer import Writer

    return Captioner(opened.card, Writer.open(opened, device))
