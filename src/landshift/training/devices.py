"""How a training step is made fast on its device."""

from collections.abc import Callable

import torch
from torch import Tensor

from landshift.nn.devices import has_bfloat16

_WARM_UP_STEPS = 3


def mixed_precision(device: torch.device) -> torch.autocast:
    # A CUDA graph must not hold on to cached casts of the weights.
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device), cache_enabled=False)


def replayable(step: Callable[[], Tensor], device: torch.device) -> Callable[[], Tensor]:
    """On CUDA, record `step` as a graph: a small network otherwise waits on Python for each kernel."""
    if device.type != "cuda":
        return step
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream), torch.backends.cudnn.flags(enabled=True, benchmark=True):
        for _ in range(_WARM_UP_STEPS):
            step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = step()
    torch.cuda.current_stream().wait_stream(stream)

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay
