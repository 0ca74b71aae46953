"""The scan and its gradient for one image, with the step projection, softplus and sum fused in.

Arrays are contiguous float32, channels last, with E a multiple of the lane width:
x and y (L, E); coefficients (L, 4, R + 2N); step_weight (4, R, E); decay (4, N, E); the rest (4, E).
"""

from typing import Any

import numpy as np
from numba import njit, prange

from landshift.nn.scan.lanes import WIDTH, add_to, exp, load, softplus, splat, store, total

Array = Any

_compiled = njit(cache=True, nogil=True, error_model="numpy")
_parallel = njit(cache=True, nogil=True, parallel=True)


@njit(inline="always")
def _pixel(step: int, direction: int, height: int, width: int) -> int:
    if direction >= 2:
        step = height * width - 1 - step
    return step if direction % 2 == 0 else step % height * width + step // height


@njit(inline="always")
def _before_softplus(given: Array, step_weight: Array, step_bias: Array, e: int) -> Any:
    rank, channels = step_weight.shape
    z = load(step_bias, e)
    for r in range(rank):
        z += given[r] * load(step_weight, r * channels + e)
    return z


@_compiled
def _forward(x: Array, coefficients: Array, weights: Any, y: Array, width: int, first: int, last: int) -> None:
    """Writes the channels from `first` to `last`."""
    length, channels = x.shape
    rank, states = weights[0].shape[1], weights[2].shape[1]
    steps = np.empty(channels, np.float32)
    for k in range(4):
        step_weight, step_bias, decay, skip = weights[0][k], weights[1][k], weights[2][k], weights[3][k]
        state = np.zeros((states, channels), np.float32)
        for t in range(length):
            p = _pixel(t, k, length // width, width)
            given = coefficients[p, k]
            # Two short loops, since the processor overlaps their turns better than those of one long one.
            for e in range(first, last, WIDTH):
                store(steps, e, softplus(_before_softplus(given, step_weight, step_bias, e)))
            for e in range(first, last, WIDTH):
                step, value = load(steps, e), load(x, p * channels + e)
                pushed, out = step * value, load(skip, e) * value
                for n in range(states):
                    at = n * channels + e
                    h = exp(step * load(decay, at)) * load(state, at) + pushed * given[rank + n]
                    store(state, at, h)
                    out += h * given[rank + states + n]
                store(y, p * channels + e, out + load(y, p * channels + e) if k else out)


@_compiled
def _backward(x: Array, coefficients: Array, weights: Any, dy: Array, width: int, grads: Any) -> None:
    """`grads` are zeroed arrays for x, the coefficients and the four weights. States are computed again."""
    length, channels = x.shape
    rank, states = weights[0].shape[1], weights[2].shape[1]
    size = states * channels
    dx, d_coefficients = grads[0], grads[1]
    history = np.zeros((length + 1, size), np.float32)
    steps, slopes = np.empty((length, channels), np.float32), np.empty((length, channels), np.float32)
    sums = np.empty((rank + 2 * states, WIDTH), np.float32)
    for k in range(4):
        step_weight, step_bias, decay, skip = weights[0][k], weights[1][k], weights[2][k], weights[3][k]
        d_step_weight, d_step_bias, d_decay, d_skip = grads[2][k], grads[3][k], grads[4][k], grads[5][k]
        for t in range(length):
            p = _pixel(t, k, length // width, width)
            given = coefficients[p, k]
            for e in range(0, channels, WIDTH):
                z = _before_softplus(given, step_weight, step_bias, e)
                step = softplus(z)
                store(steps, t * channels + e, step)
                store(slopes, t * channels + e, exp(z - step))
            for e in range(0, channels, WIDTH):
                step = load(steps, t * channels + e)
                pushed = step * load(x, p * channels + e)
                for n in range(states):
                    at = n * channels + e
                    h = exp(step * load(decay, at)) * load(history, t * size + at) + pushed * given[rank + n]
                    store(history, (t + 1) * size + at, h)

        carried = np.zeros(size, np.float32)
        for t in range(length - 1, -1, -1):
            p = _pixel(t, k, length // width, width)
            given = coefficients[p, k]
            sums[:] = 0
            for e in range(0, channels, WIDTH):
                step, value, d_out = (
                    load(steps, t * channels + e),
                    load(x, p * channels + e),
                    load(dy, p * channels + e),
                )
                pushed, d_pushed, d_step = step * value, splat(0.0), splat(0.0)
                for n in range(states):
                    at = n * channels + e
                    d_state = load(carried, at) + d_out * given[rank + states + n]
                    add_to(sums, (rank + n) * WIDTH, d_state * pushed)
                    add_to(sums, (rank + states + n) * WIDTH, d_out * load(history, (t + 1) * size + at))
                    d_pushed += d_state * given[rank + n]
                    d_earlier = d_state * exp(step * load(decay, at))
                    store(carried, at, d_earlier)
                    d_exponent = d_earlier * load(history, t * size + at)
                    d_step += d_exponent * load(decay, at)
                    add_to(d_decay, at, d_exponent * step)
                add_to(dx, p * channels + e, d_pushed * step + d_out * load(skip, e))
                add_to(d_skip, e, d_out * value)
                dz = (d_step + d_pushed * value) * load(slopes, t * channels + e)
                add_to(d_step_bias, e, dz)
                for r in range(rank):
                    add_to(d_step_weight, r * channels + e, dz * given[r])
                    add_to(sums, r * WIDTH, dz * load(step_weight, r * channels + e))
            for i in range(rank + 2 * states):
                d_coefficients[p, k, i] = total(load(sums, i * WIDTH))


@_compiled
def forward_task(task: Any, parts: int, x: Array, coefficients: Array, weights: Any, y: Array, width: int) -> None:
    """One of `parts` shares of the channels, of one image of a batch."""
    image, part = divmod(task, parts)
    groups = x.shape[2] // WIDTH
    first, last = groups * part // parts * WIDTH, groups * (part + 1) // parts * WIDTH
    _forward(x[image], coefficients[image], weights, y[image], width, first, last)


@_compiled
def backward_task(i: Any, x: Array, coefficients: Array, weights: Any, dy: Array, width: int, g: Any) -> None:
    _backward(x[i], coefficients[i], weights, dy[i], width, (g[0][i], g[1][i], g[2][i], g[3][i], g[4][i], g[5][i]))


@_parallel
def forward_tasks(count: int, parts: int, x: Array, coefficients: Array, weights: Any, y: Array, width: int) -> None:
    for task in prange(count):
        forward_task(np.int64(task), parts, x, coefficients, weights, y, width)


@_parallel
def backward_tasks(count: int, x: Array, coefficients: Array, weights: Any, dy: Array, width: int, grads: Any) -> None:
    for task in prange(count):
        backward_task(np.int64(task), x, coefficients, weights, dy, width, grads)
