import numpy as np
import pytest
import torch
from torch import nn

import landshift.nn
from landshift.bundles.runtime import open_session
from landshift.training.export import export_onnx
from landshift.training.quantise import quantise

BANDS = 5


def random_pair(seed, shape=(64, 64)):
    return tuple(np.random.default_rng(seed).integers(0, 256, (2, 1, BANDS, *shape), dtype=np.uint8))


def answers(model, before, after):
    return open_session(model.SerializeToString()).run(None, {"before": before, "after": after})


def probabilities(net, pair):
    with torch.no_grad():
        return net(*((torch.tensor(date).float() - 128) / 64 for date in pair)).softmax(1).numpy()


class Unusual(nn.Module):
    """A 5×5 stem, and an operator that the quantiser does not know."""

    def __init__(self):
        super().__init__()
        self.stem, self.head = nn.Conv2d(BANDS, 8, 5, 2, 2), nn.Conv2d(8, 8, 1)

    def forward(self, before, after):
        return nn.functional.pixel_shuffle(self.head((self.stem(before) + self.stem(after)).tanh()), 2) * 4


@pytest.fixture(scope="module")
def net():
    torch.manual_seed(0)
    net = landshift.nn.build("compact", bands=BANDS, classes=4, blocks=[1, 1], widths=[16, 16], depths=[1, 1])
    for _ in range(20):  # settles the batch statistics
        net(*torch.randn(2, 2, BANDS, 32, 32))
    return net.eval()


@pytest.fixture(scope="module")
def exported(net):
    return export_onnx(net, bands=BANDS, classes=4)


@pytest.fixture(scope="module")
def quantised(exported):
    return quantise(exported, [random_pair(seed) for seed in range(4)])


@pytest.mark.parametrize("shape", [(32, 32), (160, 96)])
def test_the_graph_gives_the_networks_answers_at_any_multiple_of_32(net, exported, shape):
    pair = random_pair(9, shape)
    expected = probabilities(net, pair)
    score, kind = answers(exported, *pair)
    assert (score.dtype, kind.dtype) == (np.float32, np.uint8)
    np.testing.assert_allclose(score, 1 - expected[:, 0], atol=1e-4)
    assert (kind == expected[:, 1:].argmax(1) + 1).mean() > 0.999


def test_eight_bits_stay_close_and_symmetric(exported, quantised):
    pair = random_pair(9, (96, 128))
    (exact, exact_kind), (score, kind) = answers(exported, *pair), answers(quantised, *pair)
    assert np.abs(score - exact).mean() < 0.1 * exact.std()
    assert (kind == exact_kind).mean() > 0.9
    np.testing.assert_array_equal(score, answers(quantised, *pair[::-1])[0])


def test_only_the_logits_leave_the_integers(quantised):
    operators = [node.op_type for node in quantised.graph.node]
    assert operators.count("DequantizeLinear") == 1
    assert not {"Conv", "Relu", "QuantizeLinear"} & set(operators)


def test_an_unknown_operator_runs_in_float():
    torch.manual_seed(0)
    net, pair = Unusual().eval(), random_pair(9)
    (score,) = answers(quantise(export_onnx(net, bands=BANDS, classes=2), [random_pair(0)]), *pair)
    assert np.abs(score - probabilities(net, pair)[:, 1]).mean() < 0.015


def test_no_source_path_is_recorded(exported, quantised):
    for model in (exported, quantised):
        assert b"compact.py" not in model.SerializeToString()
