from dataclasses import replace

import numpy as np
import pytest

from landshift.analysis.facts import Facts
from landshift.captions.checking import contradiction

COMPASS = [["north-west", "north", "north-east"], ["west", "centre", "east"], ["south-west", "south", "south-east"]]


def facts(classes=("vegetation loss", "vegetation gain"), placed=True):
    """24.3 ha, or 2.7%, in three patches: two in the top left (20.7 ha) and one at the bottom."""
    mask = np.zeros((100, 100), np.uint8)
    mask[2:12, 2:22] = mask[20:25, 5:11] = mask[80:85, 45:53] = 1
    return replace(Facts.of_mask(mask, classes, "change", 30), compass=np.array(COMPASS, object) if placed else None)


@pytest.mark.parametrize(
    "sentence",
    [
        "Slight vegetation loss is concentrated in the north-west, in three rectangular patches.",
        "About 24 ha (2.7%) was cleared, mostly at the top left, with one strip in the south.",
        "Some 60 acres, or 0.24 km2, were lost along the same road, 3 percent of the area.",
        "Minor clearing of 243,000 m² appears in the upper-left corner and at the bottom.",
        "A few clearings of 270 pixels appear in the northwestern part, beside a major road.",
    ],
)
def test_a_true_sentence_passes(sentence):
    assert contradiction(sentence, facts()) is None


@pytest.mark.parametrize(
    ("sentence", "fault"),
    [
        ("The scene is the same as before", "24.3 ha of change"),
        ("There is no visible change.", "24.3 ha of change"),
        ("The land hasn't changed.", "24.3 ha of change"),
        ("About 30 ha was cleared.", '"30 ha"'),
        ("About 2.7 ha was cleared.", '"2.7 ha"'),
        ("24.3% of the area was cleared.", "no figure"),
        ("24.3 acres were cleared.", "no figure"),
        ("Five patches were cleared.", '"five patches"'),
        ("Twenty-three patches were cleared.", "twenty three"),
        ("Hundreds of trees were felled.", "hundreds"),
        ("Half of the area was cleared.", "half of"),
        ("It was cleared in 2019.", '"2019"'),
        ("A single clearing appears.", "3 patches"),
        ("One large patch appears.", "no figure"),
        ("Numerous small patches appear.", "3 patches"),
        ("Widespread vegetation loss is visible.", '"widespread"'),
        ("The loss is severe.", '"severe"'),
        ("Near-total loss is visible.", '"near total"'),
        ("Clearings appear in the south-east.", "south east"),
        ("Clearings appear in the east.", "east"),
        ("Clearings appear at the top right.", "top right"),
        ("Clearings appear in the middle.", "middle"),
        ("Loss is mostly in the south.", "14.8%"),
        ("Loss is confined to the north-west.", "85.2%"),
        ("Loss appears throughout the scene.", "throughout"),
        ("Vegetation has regrown in the north-west.", "vegetation gain"),
        ("Slight deforestation is visible.", "known to have been forest"),
        ("The forest was cleared in the north-west.", "known to have been forest"),
    ],
)
def test_a_false_one_is_caught(sentence, fault):
    assert fault in contradiction(sentence, facts())


def test_words_go_by_the_classes_and_the_grid():
    assert contradiction("Slight deforestation is visible.", facts(["forest loss"])) is None
    assert contradiction("New houses are built at the top.", facts(["built", "demolished"])) is None
    assert '"built"' in contradiction("New houses stand at the top.", facts(["demolished", "built"]))
    assert '"demolished"' in contradiction("Some houses are removed.", facts(["built", "demolished"]))
    assert "no known north" in contradiction("Loss is in the north.", facts(placed=False))


def test_an_empty_map_agrees_only_with_no_change():
    empty = Facts.of_mask(np.zeros((9, 9), np.uint8), ["built"], "building change")
    assert contradiction("there is no difference", empty) is None
    assert "no building change" in contradiction("a house is built", empty)


def test_an_amount_belongs_to_its_own_class():
    mask = np.zeros((100, 100), np.uint8)
    mask[:10, :10], mask[:10, 20:50] = 1, 2
    both = Facts.of_mask(mask, ["forest loss", "forest gain"], "forest change", 100)
    assert contradiction("There is 100 ha of forest loss and 300 ha of forest gain, 400 ha in all.", both) is None
    assert '"300 ha"' in contradiction("There is 300 ha of forest loss and 100 ha of forest gain.", both)
