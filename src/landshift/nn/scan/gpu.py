# Triton compiles this source, and its types are not Python's.
# mypy: ignore-errors
"""The scan in Triton. Each program takes a few channels of one order, a chunk of steps at a time."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.autograd.function import once_differentiable

from landshift.nn.scan.operands import DIRECTIONS, ScanWeights, steps_and_gates


def scan(x: Tensor, coefficients: Tensor, weights: ScanWeights) -> Tensor:
    operands = (x, *steps_and_gates(coefficients, weights), weights.decay)
    return _Scan.apply(*(tensor.contiguous() for tensor in operands)) + x * weights.skip.sum(0)


@triton.jit
def _compose(kept_1, added_1, kept_2, added_2):
    return kept_1 * kept_2, kept_2 * added_1 + added_2


@triton.jit
def _places(t, image, k, height, width):
    """For steps t of order k: each one's pixel in the whole batch, and whether there is one."""
    length = height * width
    turned = tl.where(k >= 2, length - 1 - t, t)
    pixel = tl.where(k % 2 == 0, turned, turned % height * width + turned // height)
    return image.to(tl.int64) * length + pixel, t < length


@triton.jit
def _rows(pointer, rows, real, columns, count):
    return tl.load(pointer + rows[:, None] * count + columns, real[:, None] & (columns < count), other=0.0)


@triton.jit
def _at_row(values, row, steps: tl.constexpr):
    return tl.sum(tl.where(tl.arange(0, steps)[:, None, None] == row, values, 0.0), 0)


@triton.jit
def _states(step, pushed, gate_in, decay, start):
    """The state after each step of a chunk, as (step, channel, state), and what each step added to it."""
    added = pushed[:, :, None] * gate_in[:, None, :]
    kept, total = tl.associative_scan((tl.exp(step[:, :, None] * decay[None]), added), 0, _compose)
    return kept * start[None] + total, added


# Not specialised on the image's sides, or each new size would be compiled again.
@triton.jit(do_not_specialize=["height", "width"])
def _forward(
    x, steps, b, c, decays, y, starts, height, width, channels, states,
    chunk: tl.constexpr, lanes: tl.constexpr, slots: tl.constexpr,
):  # fmt: skip
    image, k = tl.program_id(0) // 4, tl.program_id(0) % 4
    e, n = tl.program_id(1) * lanes + tl.arange(0, lanes), tl.arange(0, slots)
    decay = _rows(decays, k * channels + e, e < channels, n, states)
    cell, is_cell = e[:, None] * states + n, (e < channels)[:, None] & (n < states)
    chunks = tl.cdiv(height * width, chunk)
    state = tl.zeros((lanes, slots), tl.float32)
    for i in range(chunks):
        tl.store(starts + (tl.program_id(0).to(tl.int64) * chunks + i) * channels * states + cell, state, is_cell)
        pixel, real = _places(i * chunk + tl.arange(0, chunk), image, k, height, width)
        own = pixel * 4 + k
        step = _rows(steps, own, real, e, channels)
        pushed = step * _rows(x, pixel, real, e, channels)
        h, _ = _states(step, pushed, _rows(b, own, real, n, states), decay, state)
        out = tl.sum(h * _rows(c, own, real, n, states)[:, None, :], 2)
        tl.store(y + own[:, None] * channels + e, out, real[:, None] & (e < channels))
        state = _at_row(h, chunk - 1, chunk)


@triton.jit(do_not_specialize=["height", "width"])
def _backward(
    x, steps, b, c, decays, dy, starts, dx, d_steps, db, dc, d_decays, height, width, channels, states,
    chunk: tl.constexpr, lanes: tl.constexpr, slots: tl.constexpr,
):  # fmt: skip
    image, k = tl.program_id(0) // 4, tl.program_id(0) % 4
    e, n = tl.program_id(1) * lanes + tl.arange(0, lanes), tl.arange(0, slots)
    decay = _rows(decays, k * channels + e, e < channels, n, states)
    cell, is_cell = e[:, None] * states + n, (e < channels)[:, None] & (n < states)
    chunks = tl.cdiv(height * width, chunk)
    carried, d_decay = tl.zeros((lanes, slots), tl.float32), tl.zeros((lanes, slots), tl.float32)
    for done in range(chunks):
        i = chunks - 1 - done
        t = i * chunk + tl.arange(0, chunk)
        pixel, real = _places(t, image, k, height, width)
        own = pixel * 4 + k
        step, value = _rows(steps, own, real, e, channels), _rows(x, pixel, real, e, channels)
        gate_in, d_out = _rows(b, own, real, n, states), _rows(dy, pixel, real, e, channels)
        start = tl.load(starts + (tl.program_id(0).to(tl.int64) * chunks + i) * channels * states + cell, is_cell, 0.0)
        h, added = _states(step, step * value, gate_in, decay, start)

        # A state's gradient is its own output's, and the next state's times what that step kept.
        next_pixel, next_real = _places(t + 1, image, k, height, width)
        next_kept = tl.exp(_rows(steps, next_pixel * 4 + k, next_real, e, channels)[:, :, None] * decay[None])
        direct = d_out[:, :, None] * _rows(c, own, real, n, states)[:, None, :]
        kept, total = tl.associative_scan((next_kept, direct), 0, _compose, reverse=True)
        d_state = kept * carried[None] + total
        carried = _at_row(d_state, 0, chunk)

        d_exponent = d_state * (h - added)
        d_pushed = tl.sum(d_state * gate_in[:, None, :], 2)
        d_decay += tl.sum(d_exponent * step[:, :, None], 0)
        by_channel, is_channel = own[:, None] * channels + e, real[:, None] & (e < channels)
        tl.store(dx + by_channel, d_pushed * step, is_channel)
        tl.store(d_steps + by_channel, tl.sum(d_exponent * decay[None], 2) + d_pushed * value, is_channel)
        by_state, is_state = own[:, None] * states + n, real[:, None] & (n < states)
        tl.atomic_add(db + by_state, tl.sum(d_state * (step * value)[:, :, None], 1), is_state, sem="relaxed")
        tl.atomic_add(dc + by_state, tl.sum(h * d_out[:, :, None], 1), is_state, sem="relaxed")
    tl.store(d_decays + tl.program_id(0) * channels * states + cell, d_decay, is_cell)


def _layout(x: Tensor, states: int) -> tuple[tuple[int, int], tuple[int, ...]]:
    """The grid of programs, and the kernels' sizes."""
    batch, height, width, channels = x.shape
    slots = triton.next_power_of_2(states)
    lanes = max(32 // slots, 4)
    chunk = min(max(2048 // (lanes * slots), 8), triton.next_power_of_2(height * width))
    grid = (batch * DIRECTIONS, triton.cdiv(channels, lanes))
    return grid, (height, width, channels, states, max(chunk, 2), lanes, slots)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, steps: Tensor, b: Tensor, c: Tensor, decay: Tensor) -> Tensor:
        grid, sizes = _layout(x, b.shape[-1])
        height, width, channels, states, chunk, *_ = sizes
        y, starts = torch.empty_like(steps), x.new_empty(grid[0], triton.cdiv(height * width, chunk), channels, states)
        with torch.cuda.device_of(x):
            _forward[grid](x, steps, b, c, decay, y, starts, *sizes)
        context.save_for_backward(x, steps, b, c, decay, starts)
        return y.sum(3)

    @staticmethod
    @once_differentiable
    def backward(context: Any, dy: Tensor) -> tuple[Tensor, ...]:
        x, steps, b, c, decay, starts = context.saved_tensors
        grid, sizes = _layout(x, b.shape[-1])
        dx, d_steps, d_decay = torch.empty_like(steps), torch.empty_like(steps), x.new_empty(len(x), *decay.shape)
        db, dc = torch.zeros_like(b), torch.zeros_like(c)
        with torch.cuda.device_of(x):
            _backward[grid](x, steps, b, c, decay, dy.contiguous(), starts, dx, d_steps, db, dc, d_decay, *sizes)
        return dx.sum(3), d_steps, db, dc, d_decay.sum(0)
