import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from landshift.detectors.boxes import cover
from landshift.detectors.second_look import SecondLook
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

    class OffToTheRight:
        def run(self, before, after):
            assert not any(side % 32 for side in after.shape[2:])
            shown.append(after.size)
            return {"score": np.roll(after[0], 1, -1).astype(np.float32)}

    after = np.zeros((1, 1, 256, 320), np.uint8)
    after[..., 37:42, 299:309] = 1
    score = SecondLook(OffToTheRight(), 0.5).run(after * 0, after)["score"]
    np.testing.assert_array_equal(score, (np.roll(after[0], 1, -1) + np.roll(after[0], -1, -1)) / 2)
    assert shown == [256 * 320, 64 * 64]
