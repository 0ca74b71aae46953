import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from landshift.nn.scan import ScanWeights, cpu, dispatch, four_way_scan, reference, use_scan

CPU = torch.device("cpu")


def operands(height, width, channels, rank, states, spread=1.0):
    torch.manual_seed(0)
    weights = [torch.randn(4, channels, *last) for last in ((rank,), (), (states,), ())]
    weights[1], weights[2] = weights[1] * spread, -weights[2].exp()
    return (
        torch.randn(1, height, width, channels),
        torch.randn(1, height, width, 4, rank + 2 * states),
        ScanWeights(*weights),
    )


@pytest.mark.parametrize("name", ["reference", "numba"])
def test_against_the_recurrence_written_out(name):
    x, coefficients, weights = operands(3, 4, 5, 2, 3)
    by_rows = list(np.ndindex(3, 4))
    by_cols = sorted(by_rows, key=lambda pixel: pixel[::-1])
    expected = np.zeros((3, 4, 5))
    for k, order in enumerate((by_rows, by_cols, by_rows[::-1], by_cols[::-1])):
        step_weight, step_bias, a, d = (tensor[k].double().numpy() for tensor in weights)
        h = np.zeros((5, 3))
        for pixel in order:
            r, b, c = np.split(coefficients[0][pixel][k].double().numpy(), [2, 5])
            u, delta = x[0][pixel].double().numpy(), np.logaddexp(0, step_weight @ r + step_bias)
            h = np.exp(delta[:, None] * a) * h + np.outer(delta * u, b)
            expected[pixel] += h @ c + d * u
    with use_scan(name):
        np.testing.assert_allclose(four_way_scan(x, coefficients, weights)[0], expected, rtol=1e-4, atol=1e-4)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.integers(1, 3),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(1, 70),
    st.sampled_from([1, 2, 5, 16]),
    st.integers(1, 3),
)
def test_the_cpu_kernel_and_its_gradients_equal_the_reference(batch, height, width, channels, states, threads):
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert dispatch.disagreement(cpu.scan, CPU, states, (batch, height, width, channels)) < 2e-5
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(usual)


def test_huge_and_tiny_steps_over_a_long_scan():
    given = operands(40, 50, 16, 1, 2, spread=60)
    torch.testing.assert_close(cpu.scan(*given), reference.scan(*given), rtol=1e-4, atol=1e-3)


def test_a_nan_is_not_swallowed():
    x, coefficients, weights = operands(2, 2, 16, 1, 1)
    coefficients[0, 0, 0, 0, 0] = torch.nan
    assert cpu.scan(x, coefficients, weights).isnan().all()


@pytest.mark.skipif(find_spec("triton") is None, reason="Triton is not available on this system")
def test_the_triton_kernel_in_its_interpreter():
    program = """
import torch
from landshift.nn.scan import dispatch, gpu
for states, shape in ((1, (1, 9, 9, 3)), (3, (2, 3, 5, 9)), (16, (1, 5, 7, 2)), (2, (1, 1, 1, 1))):
    assert dispatch.disagreement(gpu.scan, torch.device("cpu"), states, shape) < 2e-5
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"TRITON_INTERPRET": "1"}, check=True)


@pytest.mark.parametrize(
    ("kernel", "trusted"),
    [
        (cpu.scan, True),
        (lambda *given: 1.01 * cpu.scan(*given), False),
        (lambda *given: torch.nan * cpu.scan(*given), False),
        (lambda *_: 1 / 0, False),
    ],
)
def test_a_gpu_kernel_that_differs_gives_way_with_a_warning(monkeypatch, caplog, kernel, trusted):
    monkeypatch.setattr(dispatch, "_named", lambda _: kernel)
    with torch.inference_mode():
        chosen = dispatch.checked_triton.__wrapped__(CPU, 2)
    assert chosen is (kernel if trusted else reference.scan)
    assert ("reference runs instead" in caplog.text) != trusted


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
@pytest.mark.parametrize("states", [1, 16])
def test_the_triton_kernel_on_a_gpu(states):
    assert dispatch.checked_triton(torch.device("cuda"), states) is not reference.scan
