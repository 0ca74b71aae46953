import numpy as np
import pytest

from landshift.evaluation.metrics import Confusion


def test_scores_match_a_matrix_worked_by_hand():
    truth = np.repeat([True, False, True, False], [20, 10, 5, 15])
    predicted = np.repeat([True, True, False, False], [20, 10, 5, 15])
    assert Confusion.count(predicted, truth).scores() == pytest.approx(
        {
            "f1": 40 / 55,
            "iou": 20 / 35,
            "precision": 20 / 30,
            "recall": 20 / 25,
            "miou": (20 / 35 + 15 / 30) / 2,
            "kappa": (0.7 - 0.5) / (1 - 0.5),
            "oa": 0.7,
        }
    )


def test_pooling_scenes_equals_scoring_them_as_one():
    predicted, truth = np.random.default_rng(0).random((2, 100)) < 0.3
    parts = Confusion.count(predicted[:7], truth[:7]) + Confusion.count(predicted[7:], truth[7:])
    assert parts == Confusion.count(predicted, truth)


def test_an_empty_map_scores_zero_not_nan():
    scores = Confusion(misses=5, correct_rejections=95).scores()
    assert [scores[key] for key in ("f1", "precision", "kappa", "oa")] == [0, 0, 0, 0.95]
