import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from landshift.detectors.boxes import cover
from landshift.detectors.second_look import look_twice
from landshift.imagery.grid import Window


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_boxes_hold_every_marked_cell_once(marked):
    held = np.zeros(marked.shape, int)
    for box in cover(marked, 1):
        held[box.within(Window(0, 0, 0, 0))] += 1
    assert held.max() <= 1
    assert held[marked].all()


def test_far_corners_get_a_box_each_and_neighbours_share_one():
    marked = np.zeros((40, 40), bool)
    marked[[0, 0, 39, 39], [0, 2, 0, 39]] = True
    assert sorted(cover(marked, 1)) == [Window(0, 0, 1, 3), Window(39, 0, 1, 1), Window(39, 39, 1, 1)]


def test_both_looks_are_averaged_in_place_and_empty_ground_is_seen_once():
    shown = []

    def surer_at_first(before, after):
        shown.append(after.shape[2:])
        return {"score": after[0] / np.float32(200 if len(shown) == 1 else 400)}

    after = np.zeros((1, 1, 256, 320), np.uint8)
    after[..., 35:43, 291:301] = 200
    score = look_twice(surer_at_first, after * 0, after)["score"]
    np.testing.assert_allclose(score, 0.75 * after[0] / 200, atol=0.12)
    assert shown == [(256, 320), (64, 64)]
