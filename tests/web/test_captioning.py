"""What the captioning page writes, and what it leaves alone."""

import json

import pytest

from landshift.agent.workspace import Workspace
from landshift.datasets.layout import find_split
from landshift.datasets.rule_captions import add_rule_captions
from landshift.errors import DatasetError, OutsideError, SettingError
from landshift.web.captioning import Captioning
from tests.datasets.toy import toy_pair, write_dataset, write_example


@pytest.fixture
def start(tmp_path):
    write_dataset(tmp_path / "opened" / "toy")
    return lambda: Captioning(Workspace(tmp_path / "opened"), "toy")


def entries(file):
    return {
        (entry["split"], entry["filename"]): [(one["raw"], one.get("source")) for one in entry["sentences"]]
        for entry in json.loads(file.read_text())["images"]
    }


def test_an_entry_is_one_typed_sentence_and_the_commands_four(start, tmp_path):
    work = start()
    by_command = entries(add_rule_captions(work.file.parent, tmp_path / "rule.json", finds="forest loss").file)
    work.finds = "Forest loss"
    work.save("A first try")
    work.turn_to(0)
    work.save("  Some 12.5% is cleared, in the north-west!")
    key = ("train", "pair0.png")
    assert entries(work.file) == {key: [(" some 12.5% is cleared in the north-west .", "typed"), *by_command[key]]}
    assert [source for _, source in by_command[key]] == ["rule"] * 4
    for text in ("", " ... ", "word " * 200):
        with pytest.raises(SettingError, match="one sentence"):
            work.save(text)


def test_what_is_done_is_skipped_but_not_what_only_the_rule_described(start):
    file = add_rule_captions(start().file.parent).file
    content = json.loads(file.read_text()) | {"about": "kept"}
    for entry in content["images"][:2]:
        entry["sentences"].insert(0, {"raw": " published .", "tokens": ["published"], "sentid": 7})
    file.write_text(json.dumps(content))
    work = start()
    assert work.sheet.position == 2
    work.turn_to(7)
    work.save("the last")
    assert work.sheet.position == 2 and work.done == {0, 1, 7}
    saved = json.loads(file.read_text())
    assert saved["about"] == "kept" and saved["images"][:7] == content["images"][:7]
    work.skip_done = False
    assert (work.following(0), work.following(7)) == (1, None)


def test_two_tabs_lose_none_of_each_others_sentences(start):
    first, second = start(), start()
    first.save("from the first")
    first.save("the next pair")
    second.save("from the second")
    assert second.sheet.position == 2
    typed = [[text for text, source in one if source == "typed"] for one in entries(first.file).values()]
    assert typed == [[" from the first .", " from the second ."], [" the next pair ."]]


def test_a_damaged_pair_or_file_is_named_and_nothing_is_replaced(start):
    work = start()
    (work.file.parent / "train" / "B" / "pair1.png").write_bytes(b"")
    work.save("fine")
    assert "pair1.png" in work.sheet.problem
    work.turn_to(2)
    work.file.write_text("{half")
    with pytest.raises(DatasetError, match=r"captions\.json"):
        work.save("not saved")
    assert work.file.read_text() == "{half"


@pytest.mark.parametrize("setting", ['captions = "../../own.json"', 'label = "../../labels"', None])
def test_a_data_set_may_not_lead_outside(start, tmp_path, setting):
    data = tmp_path / "opened" / "toy"
    if setting:
        (data / "dataset.toml").write_text(setting)
    else:
        (data / "captions.json").symlink_to(tmp_path / "own.json")
    with pytest.raises(OutsideError):
        start()


def test_captions_of_crops_are_added_to_in_their_own_form(tmp_path):
    before, after, changed = toy_pair(0, (300, 600))
    write_example(tmp_path / "crops", "town", before, after, changed * 255)
    published = {"scene": "town", "row": 0, "col": 0, "id": 7, "captions": ["a road appears"]}
    (file := tmp_path / "crops/captions.jsonl").write_text(json.dumps(published))
    work = Captioning(Workspace(tmp_path), "crops")
    assert (len(work.pairs), work.sheet.name) == (2, "town_0_256")
    work.save("A first try")
    work.turn_to(1)
    work.save("Two houses")
    assert json.loads(file.read_text().splitlines()[0]) == published
    first, second = find_split(file.parent, captioned=True).examples
    assert first.captions == ("a road appears",)
    assert (second.window.col, second.captions[0], len(second.captions)) == (256, "two houses", 5)
