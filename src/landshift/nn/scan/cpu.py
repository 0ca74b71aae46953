"""The numba kernels as a differentiable torch function."""

import threading
from collections.abc import Callable
from typing import Any

import numba
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from landshift.nn.scan import cpu_kernels as kernels
from landshift.nn.scan.lanes import WIDTH
from landshift.nn.scan.operands import ScanWeights

# Where numba has neither OpenMP nor TBB, two parallel regions at once would end the process.
_one_region = threading.Lock()


def scan(x: Tensor, coefficients: Tensor, weights: ScanWeights) -> Tensor:
    batch, height, width, channels = x.shape
    lanes_last = [x.flatten(1, 2), weights.step_weight.mT, weights.step_bias, weights.decay.mT, weights.skip]
    if spare := -channels % WIDTH:
        lanes_last = [functional.pad(tensor, (0, spare)) for tensor in lanes_last]
    operands = (tensor.contiguous() for tensor in (lanes_last[0], coefficients.flatten(1, 2), *lanes_last[1:]))
    return _Scan.apply(width, *operands)[..., :channels].reshape(batch, height, width, channels)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, width: int, *operands: Tensor) -> Tensor:
        context.width = width
        context.save_for_backward(*operands)
        x, coefficients, *weights = (tensor.detach().numpy() for tensor in operands)
        y = torch.empty_like(operands[0])
        parts = min(-(-torch.get_num_threads() // len(x)), x.shape[2] // WIDTH)
        arguments = (parts, x, coefficients, tuple(weights), y.numpy(), width)
        _run(kernels.forward_task, kernels.forward_tasks, len(x) * parts, arguments)
        return y

    @staticmethod
    @once_differentiable
    def backward(context: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        operands = context.saved_tensors
        x, coefficients, *weights = (tensor.detach().numpy() for tensor in operands)
        # Each image has its own gradient of the weights, so that no two threads add to one.
        grads = [torch.zeros_like(tensor) for tensor in operands[:2]]
        grads += [tensor.new_zeros(len(x), *tensor.shape) for tensor in operands[2:]]
        into = tuple(grad.numpy() for grad in grads)
        arguments = (x, coefficients, tuple(weights), dy.contiguous().numpy(), context.width, into)
        _run(kernels.backward_task, kernels.backward_tasks, len(x), arguments)
        return None, *grads[:2], *(grad.sum(0) for grad in grads[2:])


def _run(one: Callable[..., None], many: Callable[..., None], count: int, arguments: tuple[Any, ...]) -> None:
    """On as many threads as torch uses here."""
    threads = torch.get_num_threads()
    if threads == 1 or count == 1:
        for task in range(count):
            one(task, *arguments)
        return
    with _one_region:
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        many(count, *arguments)
        torch.set_num_threads(threads)  # numba shares OpenMP's count with torch, and changes it
