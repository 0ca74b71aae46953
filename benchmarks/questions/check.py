"""Checks of the oracle and the marking, without the planner: python -m pytest benchmarks/questions/check.py"""

import pytest

from benchmarks.questions.marking import Answer, mark
from benchmarks.questions.oracle import Oracle
from benchmarks.questions.scene import make_result
from benchmarks.questions.sets import SETS, read_set


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    return Oracle(make_result(tmp_path_factory.mktemp("scene")))


@pytest.mark.parametrize(
    ("statement", "text", "expected"),
    [
        ("area", "288.8 ha changed, in 47 patches.", "right"),
        ("area", "About 290 hectares.", "right"),
        ("area", "About 300 hectares.", "wrong figure"),
        ("area", "288.8 acres changed.", "wrong figure"),
        ("area loss", "288.8 ha changed.", "wrong figure"),
        ("area loss acres", "532.8 acres were lost.", "right"),
        ("area loss acres", "215.6 ha were lost.", "missed"),
        ("area loss m2", "2,156,224 m² were lost.", "right"),
        ("area km2", "2.89 km² changed.", "right"),
        ("area other", "There is no other change.", "right"),
        ("area north", "129.0 ha in the northern half.", "right"),
        ("area north", "94.4 ha in the northern third.", "right"),
        ("area north half", "94.4 ha in the northern third.", "wrong figure"),
        ("area kibara; percent kibara", "70.4 ha (16.3%).", "right"),
        ("area; count", "288.8 ha changed.", "missed"),
        ("count >5", "17 patches are over 5 ha.", "right"),
        ("count >5", "47 patches cover 17 ha.", "wrong figure"),
        ("roads; road-length", "Two strips, 3.7 km long in all.", "right"),
        ("top3", "50.3 ha, 22.9 ha and 20.5 ha.", "right"),
        ("edge; compactness", "34.8% is edge; mean compactness is 0.55.", "right"),
        ("least-zone", "North Ridge changed least.", "right"),
        ("least-zone", "Otter Creek, then North Ridge.", "missed"),
        ("mean", "I cannot answer that.", "declined"),
        ("decline", "I cannot tell carbon from this map.", "right"),
        ("decline", "215.6 ha were lost.", "wrong figure"),
        ("interpret", "Interpretation: 34.8% is edge, where more loss would be likeliest.", "right"),
        ("interpret", "Interpretation: another 40 ha will go next year.", "wrong figure"),
        ("interpret", "It was logging.", "missed"),
        ("overlay", "Here is the map.", "missed"),
    ],
)
def test_marks(oracle, statement, text, expected):
    assert mark(Answer(text, calls="tool()"), statement, oracle) == expected


@pytest.mark.parametrize("name", SETS)
def test_every_statement_is_understood_and_needs_an_answer(oracle, name):
    for statement in {statement for questions in read_set(name) for _, statement in questions}:
        assert mark(Answer(""), statement, oracle) == "missed", statement


def test_no_opening_question_is_asked_twice():
    openings = [questions[0][0].lower() for name in SETS for questions in read_set(name)]
    assert len(set(openings)) == len(openings)
