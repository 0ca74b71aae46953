"""The embedded planner. benchmarks/questions scores it on questions that others wrote."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from landshift.agent.conversation import Conversation
from landshift.agent.planner.lexicon import _vocabulary
from landshift.agent.planner.replies import EXAMPLES
from landshift.agent.session import Session
from landshift.agent.tools import TOOLS, Outcome
from landshift.agent.workspace import Workspace
from tests import scenery
from tests.agent.plan import EQUAL_AREA, SHAPE

PHRASINGS = [line.split("|") for line in Path(__file__).with_name("phrasings.txt").read_text("utf-8").splitlines()[1:]]


def called(turn):
    return [(call.tool, {name: str(value) for name, value in call.arguments.items()}) for call in turn.calls]


@pytest.mark.parametrize(("questions", "calls"), PHRASINGS)
def test_phrasings(ask, questions, calls):
    *_, turn = map(ask, questions.split(">>"))
    expected = [call.strip().partition(" ") for call in calls.split(";") if call.strip()]
    pairs = [(tool, dict(re.findall(r"(\w+)=(\[.*?\]|[^,]+)", arguments))) for tool, _, arguments in expected]
    assert called(turn) == pairs
    assert turn.declined == (not pairs)
    assert pairs or ("cannot" in turn.answer and not re.search(r"\d (ha|patch)", turn.answer))


def test_the_examples_are_answered(ask):
    assert not any(ask(example).declined for example in EXAMPLES)


def test_a_step_that_is_declined_leaves_the_others(ask):
    turn = ask("How much was lost, and who did it?")
    assert turn.declined
    assert re.search(r"(?s)covers 31\.8 ha.*cannot answer", turn.answer)


@pytest.mark.parametrize("word", ["hectares", "vegetation", "northern", "Kibara", "largest", "patches"])
def test_a_slip_in_any_word_changes_nothing(ask, word):
    question = "List the three largest vegetation loss patches in the northern half of Kibara, in hectares"
    clean = called(ask(question))
    for at in range(1, len(word) - 1):
        for slip in (word[:at] + word[at + 1 :], word[:at] + word[at + 1] + word[at] + word[at + 2 :]):
            assert called(ask(question.replace(word, slip))) == clean, slip


@pytest.mark.parametrize("word", ["cocoa", "peat", "shore", "ridges", "lake", "Peru", "army", "moat", "reeds", "heath"])
def test_a_word_that_is_not_understood_is_never_passed_over(ask, word):
    for question in ("How much {} was lost?", "How much was lost in the {}?", "Count the {} patches", "{}: area lost?"):
        turn = ask(question.format(word))
        assert (turn.calls, word in turn.answer) == ([], True), turn.question


WORDS = [" ".join(phrase) for phrase in _vocabulary()[0]]
LOOSE = [
    "5",
    "0",
    "0.5",
    "1e9",
    "2020",
    "99999999999999999999",
    "Kibara",
    ",",
    "?",
    "and",
    "the",
    "of",
    "in",
    "a.tif",
    "\0",
]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.sampled_from(WORDS) | st.sampled_from(LOOSE), max_size=7).map(" ".join), max_size=3))
def test_any_words_get_an_answer_or_a_refusal(session, monkeypatch, questions):
    for tool in (tool for tool in TOOLS.values() if tool.writes):
        monkeypatch.setattr(tool, "run", lambda *_: Outcome("Done."))
    conversation = Conversation(session)
    assert all(conversation.ask(question).answer for question in questions)


@pytest.fixture
def pictures(tmp_path):
    """As the paper's: 256 px of RGB, without georeferencing."""
    ground = scenery.forest((256, 256))
    after = scenery.painted(scenery.painted(ground, np.s_[30:90, 40:120]), np.s_[180:200, 150:190])
    for name, values in (("A.png", ground), ("B.png", after)):
        scenery.write_picture(tmp_path / name, (scenery.noisy(values)[2::-1] * 1000).clip(0, 255).astype(np.uint8))
    return tmp_path


def test_the_papers_supervised_conversation(pictures):
    conversation = Conversation(session := Session(Workspace(pictures)))
    first, percent, count, caption, future = map(
        conversation.ask,
        [
            "Image A is A.png and image B is B.png. Please detect the deforestation and show me the change mask.",
            "What percentage of the area has been deforested?",
            "How many deforestation patches are there?",
            "Describe the changes between the two images.",
            "Based on these changes, what might happen to the forest in the future?",
        ],
    )
    changed = scenery.changed(scenery.read(session.result.change_path))
    assert changed.sum() == pytest.approx(60 * 80 + 20 * 40, rel=0.15)
    assert first.pictures
    assert float(re.search(r"([\d.]+)%", percent.answer)[1]) == pytest.approx(100 * changed.mean(), abs=0.01)
    assert count.answer.startswith("There are 2 patches")
    assert caption.answer == session.result.summary.caption
    assert "Interpretation, not measurement" in future.answer
    assert session.result.summary.model.name == "spectral"
    conversation.ask("Now use the forest model.")
    assert session.result.summary.model.name == "forest"
    assert not any(turn.declined for turn in conversation.turns)


def test_the_papers_zero_shot_conversation(session):
    """SAM itself is tested with the detector; here a stored map stands for its answer."""
    runs, result = [], session.result
    session = Session(session.workspace, run_detect=lambda *_, **options: runs.append(options) or result)
    session.use_pair("before.tif", "after.tif")
    conversation = Conversation(session)
    questions = {
        "Use the zero-shot model to detect the changes, and save the mask": ["detect", "draw"],
        "Now find changes similar to the object at (500305, 3999695) in the after image": ["point_query"],
        "Estimate the deforested area and count the patches": ["area", "regions"],
        "Generate a caption, then refine it": ["caption", "caption"],
        "What could have caused this, and what will happen next?": ["interpret", "interpret"],
    }
    assert {text: [call.tool for call in conversation.ask(text).calls] for text in questions} == questions
    assert [(run["model"], run.get("point")) for run in runs] == [
        ("anychange", None),
        ("anychange", [(500305, 3999695, "after")]),
    ]


def test_with_a_baseline_loss_of_vegetation_includes_that_of_forest(folder, tmp_path):
    baseline = scenery.mask_of(np.s_[:100], SHAPE).astype("uint8")
    within = scenery.write(tmp_path / "forest.tif", baseline, crs=EQUAL_AREA)
    session = Session(Workspace(tmp_path))
    session.use_pair(folder / "before.tif", folder / "after.tif", typed_by_user=True, model="dndvi", within=within)
    ask = Conversation(session).ask
    assert "2 patches" in ask("How many clearings are over 5 ha?").answer
    assert "net difference is 28.8 ha" in ask("What is the net change in vegetation?").answer
    assert "covers 26 ha" in ask("How much forest was lost?").answer
