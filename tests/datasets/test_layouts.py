import json

import numpy as np
import pytest

from landshift.datasets.layout import find_dataset, find_split
from landshift.datasets.loading import load_split
from landshift.datasets.options import DataOptions
from landshift.errors import DatasetError, LandshiftError
from tests.datasets.toy import toy_pair, write_dataset, write_example, write_image
from tests.scenery import DATA, needs_data

SPLITS = {"train": ["train_1", "train_2"], "test": ["test_1"]}
LAYOUTS = {
    "LEVIR-CD": ("{split}/{part}/{name}.png", "A B label"),
    "flat LEVIR-CD": ("{part}/{name}.png", "A B label"),
    "LEVIR-CD+ in its own folder": ("LEVIR-CD+/{split}/{part}/{name}.png", "A B label"),
    "splits within parts": ("{part}/{split}/{name}.png", "A B label"),
    "SYSU": ("{split}/{part}/{name}.png", "time1 time2 label"),
    "CDD": ("Real/subset/{split}/{part}/{name}.png", "A B OUT"),
    "ChangeMamba": ("{split}/{part}/{name}.tif", "T1 T2 GT"),
    "LEVIR-MCI": ("images/{split}/{part}/{name}.png", "A B label"),
    "other letter case": ("{split}/{part}/{name}.png", "Before AFTER Labels"),
}


def lay_out(root, pattern, parts):
    for split, names in SPLITS.items():
        for name in names:
            before, after, changed = toy_pair(int(name[-1]) + len(split))
            for part, values in zip(parts.split(), (before, after, changed * np.uint8(255)), strict=True):
                write_image(root / pattern.format(split=split, part=part, name=name), values)


def names(split):
    return [example.name for example in split.examples]


def write_captions(file):
    images = [
        {"filename": f"{name}.png", "filepath": split, "sentences": [{"raw": f" about {name} ."}]}
        for split, names in SPLITS.items()
        for name in names
    ]
    file.write_text(json.dumps({"images": images}))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_published_layouts(tmp_path, layout):
    lay_out(tmp_path, *LAYOUTS[layout])
    assert {split.name: names(split) for split in find_dataset(tmp_path).splits()} == SPLITS
    (scene,) = load_split(tmp_path).scenes
    np.testing.assert_equal((scene.before, scene.after, scene.changed), toy_pair(5))


@pytest.mark.parametrize("lists", ["list/{}.txt", "{}_set.txt"])
def test_lists_make_the_splits(tmp_path, lists):
    lay_out(tmp_path, "{part}/{name}.png", "A B label")
    (tmp_path / "list").mkdir()
    (tmp_path / lists.format("train")).write_text("test_1.png\ntrain_2.png\n")
    (tmp_path / lists.format("val")).write_text("train_1\n")
    assert [names(split) for split in find_dataset(tmp_path).splits()] == [["test_1", "train_2"], ["train_1"]]


def test_whu_as_it_is_delivered(tmp_path):
    before, after, changed = toy_pair(0)
    files = {
        "before/before.tif": before,
        "after/after.tif": after,
        "change label/change_label.tif": changed.view(np.uint8),
    }
    for file, values in files.items():
        write_image(tmp_path / file, values)
    (scene,) = load_split(tmp_path).scenes
    np.testing.assert_equal((scene.before, scene.after, scene.changed), (before, after, changed))


def test_oscd_as_it_is_delivered(tmp_path):
    prefix = "Onera Satellite Change Detection dataset - "
    for seed, (city, split) in enumerate({"paris": "Train", "rio": "Test"}.items()):
        before, after, changed = toy_pair(seed)
        write_image(tmp_path / f"{prefix}Images/{city}/pair/img1.png", before)
        write_image(tmp_path / f"{prefix}Images/{city}/pair/img2.png", after)
        write_image(tmp_path / f"{prefix}{split} Labels/{city}/cm/cm.png", changed * np.uint8(255))
    split = load_split(tmp_path)
    assert (split.names, split.pixel_size_m, names(find_split(tmp_path, "train"))) == (["rio"], 10, ["paris"])
    np.testing.assert_array_equal(split.scenes[0].changed, changed)


@pytest.mark.parametrize(
    ("options", "earlier"),
    [({}, "pre_sn"), ({"off_nadir": "bn"}, "big_pre"), ({"before": "other", "after": "images"}, "other")],
)
def test_syntheworld_has_a_choice_of_earlier_images(tmp_path, options, earlier):
    for part in ("pre_sn", "big_pre", "other", "images", "gt"):
        write_image(tmp_path / "1024" / part / "1.png", toy_pair(0)[0])
    (example,) = find_split(tmp_path, "train", DataOptions(**options)).examples
    assert [file.parent.name for file in (example.before, example.after, example.label)] == [earlier, "images", "gt"]


@pytest.mark.parametrize(
    ("file", "classes", "values"),
    [
        ("LevirCCcaptions.json", ("road", "building"), [0, 1, 2, 2]),
        ("ForestChatcaptions.json", ("forest loss",), [0, 1, 1, 1]),
    ],
)
def test_captioned_sets_name_their_classes(tmp_path, file, classes, values):
    lay_out(tmp_path, *LAYOUTS["LEVIR-MCI"])
    write_captions(tmp_path / file)
    write_image(tmp_path / "images/test/label/test_1.png", np.resize(np.uint8([0, 128, 255, 254]), (3, 96, 80)))
    split = load_split(tmp_path)
    assert (split.classes[1:], split.scenes[0].captions) == (classes, ("about test_1",))
    assert split.scenes[0].label[0, :4].tolist() == values


def test_captions_of_crops_are_served_as_crops(tmp_path):
    before, after, changed = toy_pair(0, (300, 600))
    write_example(tmp_path / "test", "a", before, after, changed)
    (tmp_path / "captions.jsonl").write_text(json.dumps({"scene": "a", "row": 0, "col": 256, "captions": ["a house"]}))
    split = load_split(tmp_path, captioned=True)
    assert (split.names, split.scenes[0].captions) == (["a_0_256"], ("a house",))
    np.testing.assert_array_equal(split.scenes[0].after, after[:, :256, 256:512])
    assert load_split(tmp_path).scenes[0].label.shape == (300, 600)


@pytest.mark.parametrize(
    "text", ["pair1.png\npair3.png\n", '\ufeffpair1\r\n\r\n"train\\A\\pair3.PNG" \r\n', "pair3,pair1,x"]
)
def test_a_list_of_names_selects_a_subset(tmp_path, text):
    (tmp_path / "trees.txt").write_text(text, encoding="utf-8")
    assert names(find_split(write_dataset(tmp_path), "train", DataOptions(subset=tmp_path / "trees.txt"))) == [
        "pair1",
        "pair3",
    ]


def test_sidecars_and_hidden_files_are_not_examples(tmp_path):
    write_dataset(tmp_path)
    for name in ("notes.txt", "._pair9.png"):
        (tmp_path / "train/A" / name).write_text("x")
    assert len(find_split(tmp_path, "train").examples) == 4


@pytest.mark.parametrize(("part", "named"), [("A", "B"), ("B", "A"), ("label", "A")])
def test_an_unpaired_file_is_named_and_spoils_only_its_split(tmp_path, part, named):
    (write_dataset(tmp_path) / "train" / part / "pair1.png").unlink()
    with pytest.raises(DatasetError, match=rf"{named}.pair1\.png has no file of the same name in .*{part}\."):
        find_split(tmp_path, "train")
    assert len(load_split(tmp_path, "test").scenes) == 2


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda root: write_image(root / "test/A/pair1.tif", toy_pair(1)[0]), "same name"),
        (lambda root: (root / "test").rename(root / "spare"), "it has spare, train, val"),
        (lambda root: (root / "test/label").rename(root / "test/x"), "no folder of labels"),
        (lambda root: (root / "dataset.toml").write_text("pixels = 1"), "pixels: there is no such key"),
        (lambda root: (root / "dataset.toml").write_text("classes = ["), "is not TOML"),
        (lambda root: (root / "captions.json").write_text("[]"), "not a file of captions"),
    ],
)
def test_faults_are_named(tmp_path, spoil, cause):
    spoil(write_dataset(tmp_path))
    with pytest.raises(LandshiftError, match=cause):
        find_split(tmp_path)


PRODES = {"before": "NDVIDes_2015-08.tif", "after": "NDVIDes_2016-07.tif", "label": "def2016-07RasterClipped.tif"}


@needs_data
@pytest.mark.parametrize(
    ("folder", "options", "unchanged_px", "changed_px"),
    [
        ("taizhou", {}, 17_163, 4_227),
        ("cold-springs", {}, 246 * 177 - 2_560, 2_560),
        ("prodes-ndvi", PRODES, None, 2_246),
    ],
)
def test_real_pairs_have_the_pixels_that_their_sources_state(folder, options, unchanged_px, changed_px):
    ((unchanged, changed, _),) = load_split(DATA / folder, None, DataOptions(**options)).survey.pixels
    assert (changed, unchanged) == (changed_px, unchanged_px or unchanged)


@needs_data
def test_oscds_bands_and_its_label_of_ones_and_twos_agree_with_its_pictures():
    options = DataOptions(before="imgs_1", after="imgs_2", label="cm/bercy-cm.tif")
    bands, pictures = (load_split(DATA / "oscd/bercy", None, how).scenes[0] for how in (options, DataOptions()))
    assert len(bands.before) == 6
    np.testing.assert_array_equal(bands.changed, pictures.changed & bands.labelled)


def test_lists_may_spell_their_splits_out(tmp_path):
    for seed, word in enumerate(("Training", "validation", "testing")):
        write_example(tmp_path, f"pair{seed}", *toy_pair(seed))
        (tmp_path / f"{word}.txt").write_text(f"pair{seed}.png")
    found = {split.name: [one.name for one in split.examples] for split in find_dataset(tmp_path).splits()}
    assert found == {"train": ["pair0"], "val": ["pair1"], "test": ["pair2"]}


def test_a_split_that_lacks_a_date_is_not_passed_over(tmp_path):
    (write_dataset(tmp_path) / "val/B").rename(tmp_path / "val/C")
    with pytest.raises(DatasetError, match="val lacks a folder"):
        find_split(tmp_path, "val")


def test_a_name_in_a_subset_that_no_split_has_is_pointed_out(tmp_path, caplog):
    (tmp_path / "some.txt").write_text("pair0.png\npair3.png\npiar1.png\n")
    assert names(find_split(write_dataset(tmp_path), "test", DataOptions(subset=tmp_path / "some.txt"))) == ["pair0"]
    assert "names 1 pair not in the data set, such as piar1" in caplog.text
