"""Where training runs, and how a step is made fast there."""

from collections.abc import Callable

import torch
from torch import Tensor

from landshift.errors import SettingError

_WARM_UP_STEPS = 3


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name not in ("cpu", "cuda"):
        raise SettingError(f"--device {name} is not known. Choose auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        raise SettingError("--device cuda was asked for, but torch finds no CUDA GPU. Use --device cpu.")
    return torch.device(name)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    # A CUDA graph must not hold on to cached casts of the weights.
    return torch.autocast(device.type, torch.bfloat16, enabled=native, cache_enabled=False)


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
