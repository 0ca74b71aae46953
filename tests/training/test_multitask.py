"""Against gradients worked out by hand."""

import math

import pytest
import torch
from torch import nn

from landshift.training.multitask.strategy import Strategy
from landshift.training.multitask.surgery import SURGERIES, cagrad, graddrop, pcgrad
from landshift.training.recipe import Multitask


def vector(*values):
    return torch.tensor(values, dtype=torch.float32)


def gradient_of(strategy, *passes):
    """Each pass has two losses that are linear in two weights: (value, gradient) for each."""
    weights = [nn.Parameter(torch.zeros(1)) for _ in range(2)]
    losses = (torch.stack([value + torch.cat(weights) @ vector(*slope) for value, slope in one]) for one in passes)
    strategy.backward(losses, weights, lambda tensors: None)
    return torch.cat([weight.grad for weight in weights]).tolist()


def strategy(weighting="equal", surgery="none", epoch_steps=1):
    return Strategy(Multitask(weighting=weighting, surgery=surgery), epoch_steps)


def test_pcgrad_projects_only_where_the_tasks_conflict():
    # (1, 0) loses -1/2 of (-1, 1), and (-1, 1) loses -1 of (1, 0).
    assert pcgrad(vector(1, 0), vector(-1, 1)).tolist() == pytest.approx([0.5 + 0, 0.5 + 1])
    assert pcgrad(vector(1, 0), vector(1, 1)).tolist() == [2, 1]


def test_cagrad_by_hand():
    # By symmetry the weights are equal, so the pull is along the mean: 2 × 1.4 × mean / 1.16.
    assert cagrad(vector(1, 0), vector(0, 1)).tolist() == pytest.approx([1.4 / 1.16] * 2, abs=1e-5)
    # The short gradient takes all the weight. The mean is (3, 4), so the pull is 0.4 × 5 long.
    assert cagrad(vector(0.1, 0), vector(5.9, 8)).tolist() == pytest.approx([2 * 5 / 1.16, 2 * 4 / 1.16], abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_cagrad_is_best_for_the_worse_task_among_directions_near_the_mean(seed):
    torch.manual_seed(seed)
    both = torch.randn(2, 2)
    angles, mean = torch.linspace(0, 2 * math.pi, 100_000), both.mean(0)
    circle = mean + 0.4 * mean.norm() * torch.stack([angles.cos(), angles.sin()], 1)
    best = circle[(circle @ both.T).amin(1).argmax()]
    torch.testing.assert_close(cagrad(*both) * 1.16 / 2, best, atol=1e-3, rtol=0)


def test_graddrop_keeps_one_sign_by_its_share():
    torch.manual_seed(0)
    found = graddrop(vector(3, 1, -1).repeat(4000, 1), vector(-1, 2, -2).repeat(4000, 1))
    assert found[:, 1:].unique(dim=0).tolist() == [[3, -3]] and found[:, 0].unique().tolist() == [-1, 3]
    assert (found[:, 0] == 3).float().mean() == pytest.approx((1 + 2 / 4) / 2, abs=0.02)


@pytest.mark.parametrize("name", SURGERIES)
def test_surgery_bears_gradients_that_vanish_or_cancel(name):
    for first, second in (((0, 0), (0, 0)), ((1, 2), (0, 0)), ((1, 2), (-1, -2))):
        assert SURGERIES[name](vector(*first), vector(*second)).abs().max() <= 3


@pytest.mark.parametrize("surgery", ["none", *SURGERIES])
@pytest.mark.parametrize(
    ("weighting", "first", "second"),
    [("equal", (1, 0), (-1 / 2, 1 / 2)), ("uncertainty", (2, 0), (-4, 4)), ("edwa", (8, 0), (-4, 4))],
)
def test_each_weighting_with_each_surgery(weighting, first, second, surgery):
    found = gradient_of(strategy(weighting, surgery), [(2, (2, 0)), (8, (-4, 4))])
    if surgery == "graddrop":
        assert found[0] in (first[0], second[0]) and found[1] == second[1]
    else:
        assert found == pytest.approx(SURGERIES.get(surgery, torch.add)(vector(*first), vector(*second)).tolist())


def test_uncertainty_learns_the_log_variances():
    uncertain = strategy("uncertainty")
    uncertain.weighting.log_variances.data = vector(0, math.log(4))
    assert gradient_of(uncertain, [(2, (1, 0)), (8, (0, 1))]) == pytest.approx([1, 1 / 4])
    assert uncertain.weighting.log_variances.grad.tolist() == pytest.approx([-2 + 0.5, -8 / 4 + 0.5])


def test_edwa_favours_the_slower_task_from_the_third_epoch_and_resumes():
    edwa = strategy("edwa", epoch_steps=2)
    for first, second in ((3, 3), (5, 5), (4, 1), (4, 1)):
        assert gradient_of(edwa, [(first, (1, 0)), (second, (0, 1))]) == pytest.approx([1, first / second])
    resumed = strategy("edwa", epoch_steps=2)
    resumed.load_state_dict(edwa.state_dict())
    # The means went from 4 and 4 to 4 and 1.
    slower = 2 / (1 + math.exp((1 / 4 - 1) / 2))
    assert gradient_of(resumed, [(1, (1, 0)), (1, (0, 1))]) == pytest.approx([slower, 2 - slower])


def test_surgery_sees_the_whole_batch_and_not_each_pass():
    # The first pass conflicts, but the means, (1, 0) and (1, 1), do not.
    passes = [(1, (1, 0)), (1, (-1, 1))], [(1, (1, 0)), (1, (3, 1))]
    assert gradient_of(strategy(surgery="pcgrad"), *passes) == [2, 1]
