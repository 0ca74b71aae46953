"""Where training runs: its processes, their number type, and the replay of a step on CUDA."""

import atexit
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs
from torch import Tensor

from landshift.nn.devices import choose_device, has_bfloat16

_WARM_UP_STEPS = 3


def join_team(device: str) -> Accelerator:
    """This process, among any others that `accelerate launch` or `torchrun` started."""
    chosen = choose_device(device)
    team = Accelerator(cpu=chosen.type == "cpu", mixed_precision="bf16" if has_bfloat16(chosen) else "no")
    if team.num_processes > 1:
        # The group's threads can abort a process that ends while they still run.
        atexit.register(team.state.destroy_process_group)
    return team


def mixed_precision(team: Accelerator, enabled: bool = True) -> AbstractContextManager[Any]:
    # A CUDA graph must not hold on to cached casts of the weights.
    return team.autocast(AutocastKwargs(enabled=enabled, cache_enabled=False))


def average_over(team: Accelerator, tensors: Sequence[Tensor]) -> None:
    """Give every process the mean of each tensor, in place and in one exchange."""
    if team.num_processes > 1:
        means = team.reduce(torch.cat([tensor.flatten() for tensor in tensors]), "mean")
        for tensor, mean in zip(tensors, means.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))


def replayable(step: Callable[[], dict[str, Tensor]]) -> Callable[[], dict[str, Tensor]]:
    """Record `step` as a CUDA graph: a small network otherwise waits on Python for each kernel."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream), torch.backends.cudnn.flags(enabled=True, benchmark=True):
        for _ in range(_WARM_UP_STEPS):
            step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = step()
    torch.cuda.current_stream().wait_stream(stream)

    def replay() -> dict[str, Tensor]:
        graph.replay()
        return result

    return replay
