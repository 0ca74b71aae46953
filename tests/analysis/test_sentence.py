import re

import numpy as np
import pytest
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS

from landshift.analysis.place import describe_place, direction
from landshift.analysis.sentence import Amount, Findings, hectares, percent, sentence
from landshift.imagery.grid import Grid
from tests.scenery import GRID, UTM

MAP = Grid(CRS(UTM).to_wkt(), GRID, 90, 90)
CELLS = np.array(
    [["north-west", "north", "north-east"], ["west", "centre", "east"], ["south-west", "south", "south-east"]]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 5, 20, 100]), min_size=9, max_size=9).filter(any))
def test_a_named_place_holds_most_of_the_change(cells):
    ninths = np.reshape(cells, (3, 3))
    said = describe_place(ninths, MAP)
    if names := re.findall(r"the ([a-z-]+)", said.replace("the area", "")):
        there = np.isin(CELLS, names) if len(names) > 1 else np.char.find(CELLS, names[0]) >= 0
        assert ninths[there].sum() > ninths.sum() / 2 if "mostly" in said else ninths[there].sum() == ninths.sum()
    else:
        assert ninths.max() <= ninths.sum() / 2


@pytest.mark.parametrize(
    ("crs", "transform", "top"),
    [
        (MAP.crs, GRID, "north"),
        (MAP.crs, GRID @ Affine.scale(1, -1), "south"),
        (MAP.crs, GRID @ Affine.rotation(90), "east"),
        (None, Affine.identity(), "top"),
    ],
)
def test_directions_follow_the_ground_not_the_rows(crs, transform, top):
    assert direction(0, -1, Grid(crs, transform, 90, 90)) == top


def test_figures_never_round_to_nothing_or_to_everything():
    assert [hectares(value) for value in (0.00042, 2.5, 59.26, 157.13, 21158.4)] == [
        "0.00042",
        "2.5",
        "59.3",
        "157.1",
        "21,158",
    ]
    assert [percent(value) for value in (0.0004, 99.99, 100)] == ["0.0004%", "99.9%", "100%"]


def test_an_empty_map_names_what_was_sought_and_counts_pixels_where_there_are_no_hectares():
    nothing = Amount("", 0, None)
    found = Findings(
        finds="building change",
        observed=Amount("", 65_536, None),
        changed=nothing,
        changed_percent=0,
        classes=[nothing],
        regions=0,
        place=None,
        unobserved=nothing,
    )
    assert sentence(found) == "No building change was found in the 65,536 pixels observed."


@pytest.mark.parametrize(
    ("finds", "classes", "start", "end"),
    [
        ("building change", {"built": 3, "demolished": 0}, "Building change", ", all of it newly built."),
        ("building change", {"built": 0, "demolished": 3}, "Building change", ", all of it demolished."),
        ("building change", {"built": 0, "changed": 3}, "Building change", "."),
        (
            "building change",
            {"built": 1, "demolished": 1.5, "changed": 0.5},
            "Building change",
            ": 1.5 ha demolished, 1 ha newly built and 0.5 ha otherwise changed.",
        ),
        ("forest change", {"forest loss": 3, "forest gain": 0}, "Forest loss", "."),
        (
            "forest change",
            {"forest loss": 2, "forest gain": 1},
            "Forest change",
            ": 2 ha of forest loss and 1 ha of forest gain.",
        ),
        ("road and building change", {"road": 3, "building": 0}, "Road change", "."),
        ("burn or regrowth", {"burn": 2, "regrowth": 1}, "Change", ": 2 ha of burn and 1 ha of regrowth."),
    ],
)
def test_classes_read_well_whatever_kind_of_word_names_them(finds, classes, start, end):
    found = Findings(
        finds=finds,
        observed=Amount("", 1000, 100),
        changed=Amount("", 30, 3),
        changed_percent=3,
        classes=[Amount(name, int(10 * ha), ha) for name, ha in classes.items()],
        regions=4,
        place="in the north",
        unobserved=Amount("", 0, 0),
    )
    assert sentence(found) == f"{start} covers 3 ha (3% of the observed area) in 4 patches, in the north{end}"
