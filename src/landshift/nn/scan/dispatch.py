"""Which implementation of the scan runs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module

import torch
from torch import Tensor

from landshift.errors import SettingError
from landshift.nn.scan import exported, reference
from landshift.nn.scan.operands import DIRECTIONS, ScanWeights

Scan = Callable[[Tensor, Tensor, ScanWeights], Tensor]

log = logging.getLogger(__name__)

_MODULES = {"reference": "reference", "numba": "cpu", "triton": "gpu"}
_chosen: ContextVar[str | None] = ContextVar("scan", default=None)


def four_way_scan(x: Tensor, coefficients: Tensor, weights: ScanWeights) -> Tensor:
    """See `operands` for the shapes. It computes in float32 or better, and answers in the type of x."""
    if torch.compiler.is_exporting():
        return reference.scan(x, coefficients, weights, exported.recurrence)
    if x.dtype == torch.float64:
        return reference.scan(x, coefficients, weights)
    with torch.autocast(x.device.type, enabled=False):
        scan = _named(name) if (name := _chosen.get()) else _best(x.device, weights.decay.shape[-1])
        return scan(x.float(), coefficients.float(), ScanWeights(*(tensor.float() for tensor in weights))).to(x.dtype)


@contextmanager
def use_scan(name: str) -> Iterator[None]:
    """Within the block, use "reference", "numba" or "triton" in place of the fastest."""
    if name not in _MODULES:
        raise SettingError(f"There is no scan called {name!r}. Choose from: {', '.join(_MODULES)}.")
    token = _chosen.set(name)
    try:
        yield
    finally:
        _chosen.reset(token)


def disagreement(scan: Scan, device: torch.device, states: int, shape: tuple[int, ...] = (2, 9, 15, 48)) -> float:
    """The largest difference from the reference in the output or any gradient, relative to its size."""
    generator = torch.Generator().manual_seed(0)
    rank, channels = 3, shape[-1]
    sizes = [shape, (*shape[:3], DIRECTIONS, rank + 2 * states), shape]
    sizes += [(DIRECTIONS, channels, *last) for last in ((rank,), (), (states,), ())]
    with torch.inference_mode(False), torch.enable_grad():
        x, coefficients, push, step_weight, step_bias, decay, skip = (
            torch.randn(size, generator=generator) for size in sizes
        )
        leaves = [
            t.to(device).requires_grad_() for t in (x, coefficients, step_weight, step_bias - 2, -decay.exp(), skip)
        ]
        found = []
        for function in (scan, reference.scan):
            y = function(leaves[0], leaves[1], ScanWeights(*leaves[2:]))
            found.append([y.detach(), *torch.autograd.grad(y, leaves, push.to(device))])
    return (
        torch.stack([(a - b).abs().max() / b.abs().max().clamp(1e-6) for a, b in zip(*found, strict=True)]).max().item()
    )


def _named(name: str) -> Scan:
    """Imported on first use: each compiler takes a while to load, and Triton is not on every system."""
    return import_module(f"landshift.nn.scan.{_MODULES[name]}").scan


def _best(device: torch.device, states: int) -> Scan:
    if device.type == "cpu":
        return _named("numba")
    return checked_triton(device, states) if device.type == "cuda" else reference.scan


@cache
def checked_triton(device: torch.device, states: int) -> Scan:
    """Triton compiles for the GPU at hand, so its kernel is trusted only once it has agreed there."""
    try:
        error = disagreement(_named("triton"), device, states)
        # Loose enough for TF32 in the step projection, which both share.
        fault = None if error < 2e-3 else f"it differs from the reference by {error:.2g}"
    except Exception as failure:  # anything from a missing package to a compiler's own error
        fault = f"{type(failure).__name__}: {str(failure).strip().splitlines()[-1:]}"
    if fault is None:
        return _named("triton")
    log.warning("The Triton scan cannot be used on %s (%s). The much slower reference runs instead.", device, fault)
    return reference.scan
