import numpy as np
import pytest

from landshift.evaluation.metrics import Confusion, bootstrap, class_scores, matrix_scores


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


def test_several_classes_match_a_matrix_worked_by_hand():
    matrix = np.array([[50, 5, 5, 0], [2, 10, 8, 0], [0, 0, 20, 0], [0, 0, 0, 0]])
    by_chance = (60 * 52 + 20 * 15 + 20 * 33) / 100**2
    scores = matrix_scores(matrix)
    assert [scores[key] for key in ("f1", "miou", "kappa", "oa")] == pytest.approx(
        [76 / 88, (50 / 62 + 10 / 25 + 20 / 33) / 3, (0.8 - by_chance) / (1 - by_chance), 0.8]
    )
    assert class_scores(matrix)[1] == pytest.approx({"f1": 20 / 35, "iou": 0.4, "precision": 10 / 15, "recall": 0.5})


def test_the_interval_is_that_of_a_proportion_of_scenes():
    found, missed = [[900, 0], [0, 100]], [[900, 0], [100, 0]]
    half_width = 1.96 * (0.7 * 0.3 / 200) ** 0.5
    interval = bootstrap(np.array([found] * 140 + [missed] * 60))["recall"]
    assert interval == pytest.approx((0.7 - half_width, 0.7 + half_width), abs=0.01)
    assert bootstrap(np.array([found])) is None
