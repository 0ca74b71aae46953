"""What values pass through a float graph, measured on sample pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray

from landshift.bundles.runtime import open_session

Sample = tuple[NDArray[np.uint8], NDArray[np.uint8]]
"""Before and after, each (1, band, H, W)."""

_OUTLIER_SHARE = 1e-5
_SAMPLE_PERCENTILE = 90


@dataclass(frozen=True)
class Activation:
    low: float
    high: float
    channel_means: NDArray[np.float32]
    """Empty unless the tensor is (N, C, H, W)."""


def measure(model: onnx.ModelProto, tensors: Sequence[str], samples: Sequence[Sample]) -> dict[str, Activation]:
    """Ranges include zero, and leave out the rarest values."""
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors)
    session = open_session(probed.SerializeToString())
    ends: dict[str, list[NDArray[np.float32]]] = {name: [] for name in tensors}
    means: dict[str, list[NDArray[np.float32]]] = {name: [] for name in tensors}
    for before, after in samples:
        for name, values in zip(tensors, session.run(tensors, {"before": before, "after": after}), strict=True):
            rank = int(values.size * _OUTLIER_SHARE)
            ends[name].append(np.sort(values, axis=None)[[rank, -1 - rank]] * [-1, 1])
            means[name].append(values.mean((0, 2, 3)) if values.ndim == 4 else np.zeros(0, np.float32))
    measured = {}
    for name in tensors:
        below, above = np.percentile(ends[name], _SAMPLE_PERCENTILE, axis=0).clip(min=0)
        measured[name] = Activation(-float(below), float(above), np.mean(means[name], axis=0))
    return measured
