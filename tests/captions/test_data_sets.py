"""`landshift captions`."""

import json
import shutil

import numpy as np
import pytest

from landshift.cli.app import run
from landshift.datasets.layout import find_split
from tests.llm.mock import failure, pictures_in, serving, task_in
from tests.scenery import counts, forest, mask_of, noisy, painted, write, write_picture

SHAPE = (90, 90)
# Each is 9% of its picture.
CHANGES = {"a": np.s_[1:28, 1:28], "b": np.s_[62:89, 62:89], "c": np.s_[:0, :0]}


@pytest.fixture
def command(capsys):
    def call(*arguments, server=None):
        named = ["--endpoint", server.url, "--llm", "tiny"] if server else []
        status = run(["captions", *map(str, arguments), *named, "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else (status, err)

    return call


@pytest.fixture
def dataset(tmp_path):
    for seed, (name, where) in enumerate(CHANGES.items()):
        ground, folder = forest(SHAPE, seed), tmp_path / "set" / "test"
        after = ground if name == "c" else painted(ground, where)
        for part, values in (("A", noisy(ground, 1)), ("B", noisy(after, 2))):
            write(folder / part / f"{name}.tif", counts(values[:4]), names=("blue", "green", "red", "nir"))
        write_picture(folder / "label" / f"{name}.png", mask_of(where, SHAPE) * np.uint8(255))
    return tmp_path / "set"


def write_captions(folder, sentences):
    images = [
        {
            "filename": f"{name}.tif",
            "filepath": "test",
            "imgid": 7,
            "sentences": [{"raw": text, "tokens": text.split()}],
        }
        for name, text in sentences.items()
    ]
    (folder / "captions.json").write_text(json.dumps({"images": images, "note": "mine"}))


def captions_in(folder, split="test"):
    return {example.name: example.captions for example in find_split(folder, split).examples}


def test_each_pair_gets_four_sentences_of_its_own_label(dataset, command):
    assert command("add", dataset, "--finds", "forest loss")["pairs"] == {"test": 3}
    said = captions_in(dataset)
    for name, words in (("a", "top-left"), ("b", "bottom-right"), ("c", "no forest loss")):
        assert len(set(said[name])) == 4 and all(words in text for text in said[name])
    command("add", dataset, "--finds", "forest loss", "--overwrite")
    assert captions_in(dataset) == said
    command("add", dataset, "--seed", 1, "--overwrite")
    assert "forest" not in str(captions_in(dataset)) and len(captions_in(dataset)["a"]) == 4


def test_a_data_sets_own_captions_are_kept(dataset, command):
    write_captions(dataset, {"a": "the trees are gone"})
    before = (dataset / "captions.json").read_bytes()
    status, message = command("add", dataset)
    assert status == 2 and "--overwrite" in message and (dataset / "captions.json").read_bytes() == before
    command("add", dataset, "--overwrite")
    content = json.loads((dataset / "captions.json").read_text())
    assert (content["note"], content["images"][0]["imgid"]) == ("mine", 7)
    assert [one.get("source") for one in content["images"][0]["sentences"]] == [None, *["rule"] * 4]
    assert captions_in(dataset)["a"][0] == "the trees are gone"


def test_pairs_of_one_name_in_two_splits_keep_their_own(dataset, command):
    shutil.copytree(dataset / "test", dataset / "training")
    shutil.copy(dataset / "test/label/b.png", dataset / "training/label/a.png")
    command("add", dataset)
    assert ["top-left" in " ".join(captions_in(dataset, split)["a"]) for split in ("train", "test")] == [False, True]
    assert len(captions_in(dataset, "train")["a"]) == 4


def test_listed_parts_of_one_pair_get_their_own(dataset, command):
    pair = 'before = "test/A/a.tif"\nafter = "test/B/a.tif"\nlabel = "test/label/a.png"'
    (dataset / "dataset.toml").write_text(
        "".join(
            f'[[pairs]]\nname = "{name}"\nwindow = [{row}, 0, 45, 90]\n{pair}\n'
            for name, row in (("up", 0), ("down", 45))
        )
    )
    command("add", dataset)
    said = captions_in(dataset, None)
    assert [[text.startswith("no change") for text in said[name]] for name in ("up", "down")] == [
        [False] * 4,
        [True] * 4,
    ]


def test_the_trees_subset_goes_by_whole_words(dataset, command, tmp_path):
    write_captions(dataset, {"a": "a street with wooden houses", "b": "the Woods are gone", "c": "a tree-lined road"})
    assert command("trees", dataset, "-o", tmp_path / "trees.txt")["splits"] == {"test": {"kept": 2, "pairs": 3}}
    assert command("add", dataset, "--subset", tmp_path / "trees.txt", "-o", tmp_path / "x.json")["pairs"] == {
        "test": 2
    }
    assert (tmp_path / "trees.txt").read_text().split() == ["b", "c"]
    assert "No caption" in command("trees", dataset, "-o", tmp_path / "none.txt", "--words", "house, lake")[1]


def test_a_run_that_stopped_goes_on_from_its_kept_replies(dataset, command, tmp_path):
    arguments = "predict", dataset, "-o", tmp_path / "said.json", "--prompt", "forest"
    with serving("first", failure(400)) as server:
        assert command(*arguments, server=server)[0] == 2 and not (tmp_path / "said.json").exists()
        server.script = ["unused"] * len(server.bodies) + ["second", ""]
        assert list(command(*arguments, server=server)["unused"]) == ["c.tif"]
    assert json.loads((tmp_path / "said.json").read_text()) == {"a.tif": "first", "b.tif": "second", "c.tif": ""}
    assert pictures_in(server.bodies[0])[0].shape == (*SHAPE, 3)


def test_refinement_goes_by_the_models_map_and_never_by_the_label(dataset, command, tmp_path):
    shutil.copy(dataset / "test/label/b.png", dataset / "test/label/a.png")
    with serving("a field is cleared at the top left") as server:
        answer = command("predict", dataset, "-o", tmp_path / "said.json", server=server)
    said = json.loads((tmp_path / "said.json").read_text())
    assert said["a.tif"] == "a field is cleared at the top left" and "first: top-left" in task_in(server.bodies[0])
    assert "bottom-right" in said["b.tif"] and said["c.tif"].startswith("no spectral change")
    assert list(answer["unused"]) == ["b.tif", "c.tif"]
