import json
from types import SimpleNamespace

import numpy as np
import pytest
from affine import Affine

import landshift
from landshift.captions import describe as describing
from landshift.captions.places import most_changed
from landshift.captions.trained import Captioner
from landshift.cli.app import run as run_command
from landshift.imagery.grid import Window
from tests.llm.mock import failure, pictures_in, serving, task_in
from tests.scenery import (
    BANDS,
    GRID,
    box,
    cleared_pair,
    forest,
    mask_of,
    noisy,
    painted,
    run,
    texture,
    write_geojson,
    write_pair,
)

MAP_SENTENCE = "Vegetation loss covers 60 ha (6.67% of the observed area) in 1 patch, mostly in the centre."


@pytest.fixture
def describe(capsys):
    def call(*arguments, server=None):
        named = ["--endpoint", server.url, "--llm", "tiny"] if server else []
        status = run_command(["describe", *map(str, arguments), *named, "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else (status, err)

    return call


@pytest.fixture
def captioner(monkeypatch):
    """Stands for a trained bundle: it says how many pixels turned red in what it is shown."""

    def write(before, after):
        return [f"{np.sum(b[0].astype(int) - a[0] > 60)} reddened" for a, b in zip(before, after, strict=True)]

    card = SimpleNamespace(name="counter", bands=["red", "green", "blue"], pixel_size_m=None, settings={})
    monkeypatch.setattr(describing, "can_caption", lambda model: model == "counter")
    monkeypatch.setattr(describing, "open_captioner", lambda *_: Captioner(card, write))


def test_images_and_their_result_get_the_maps_sentence(tmp_path, describe):
    paths = cleared_pair(tmp_path, crs=None, transform=None, names=None)
    said = describe(*paths, "--bands", ",".join(BANDS), "--pixel-size", 10, "--model", "spectral")
    assert (said["caption"], said["source"]) == (MAP_SENTENCE, "map")
    assert sorted(tmp_path.iterdir()) == sorted(paths)
    result, _ = run(tmp_path, *paths, bands=BANDS, pixel_size=10)
    assert landshift.describe(result.folder).caption == MAP_SENTENCE


def test_refinement_is_given_the_figures_and_used_only_if_it_agrees(tmp_path, describe):
    result, _ = run(tmp_path, *cleared_pair(tmp_path))
    true = "One rectangular clearing of 60 ha appears in the centre."
    with serving(
        f'<think>Hm.</think>Here it is:\n"{true}"\nI hope that helps.', "Four clearings appear.", ""
    ) as server:
        agreeing, contradicting, empty = (describe(result.folder, server=server) for _ in range(3))
    assert (agreeing["caption"], agreeing["source"], agreeing["map_caption"]) == (true, "llm", MAP_SENTENCE)
    for said, why in ((contradicting, '"four clearings"'), (empty, "empty")):
        assert (said["caption"], said["source"]) == (MAP_SENTENCE, "map") and why in said["warnings"][-1]
    assert all(words in task_in(server.bodies[0]) for words in (MAP_SENTENCE, "6.67% of the area", "first: centre"))


def test_what_was_not_observed_is_still_said(tmp_path, describe):
    hidden = write_geojson(tmp_path / "cloud.geojson", {"cloud": box((0, 50), (0, 100))})
    with serving("a clearing appears") as server:
        said = describe(*cleared_pair(tmp_path), "--mask", hidden, server=server)
    assert said["caption"].startswith("A clearing appears. Another 50 ha could not be observed")


def test_an_empty_map_is_not_sent_for_refinement(tmp_path, describe):
    with serving("Trees were felled.") as server:
        said = describe(*write_pair(tmp_path, noisy(forest(), 1), noisy(forest(), 2)), server=server)
    assert said["caption"].startswith("No spectral change") and not server.bodies


@pytest.mark.parametrize(
    ("prompt", "words"), [("general", "same as before"), ("forest", "top-left"), ("urban", "villas")]
)
def test_without_refinement_the_words_are_the_models_own(tmp_path, describe, prompt, words):
    with serving("some trees are removed") as server:
        said = describe(*cleared_pair(tmp_path), "--prompt", prompt, server=server)
    assert (said["caption"], said["map_caption"]) == ("some trees are removed", None) and "own words" in said[
        "warnings"
    ][-1]
    assert words in task_in(server.bodies[0]) and server.bodies[0]["temperature"] == 0.2


def test_the_model_sees_the_ground_north_up_as_the_map_read_it(tmp_path, describe):
    """The file is south-up, its bands have no names, and only part of it is mapped."""
    ground, south_up = forest(), GRID @ Affine.scale(1, -1)
    paths = write_pair(tmp_path, ground, noisy(painted(ground, np.s_[240:290, 10:60])), transform=south_up, names=None)
    aoi = write_geojson(tmp_path / "aoi.geojson", {"part": box((100.4, 299.6), (0.4, 199.6), south_up)})
    result, _ = run(tmp_path, *paths, bands=BANDS, aoi=aoi)
    with serving(
        "A field is cleared at the top left, in the north-west.", "A field is cleared at the bottom."
    ) as server:
        assert [describe(result.folder, server=server)["source"] for _ in range(2)] == ["llm", "map"]
    before, after = pictures_in(server.bodies[0])
    assert before.shape == (200, 200, 3)
    reddened = after[..., 0].astype(int) - before[..., 0] > 60
    assert np.array_equal(reddened, mask_of(np.s_[10:60, 10:60], (200, 200)))


def test_a_captioner_describes_a_large_scenes_most_changed_places(tmp_path, describe, captioner):
    ground = forest((700, 600))
    after = painted(painted(ground, np.s_[230:290, 480:580]), np.s_[640:690, 20:60])
    result, _ = run(tmp_path, *write_pair(tmp_path, noisy(ground, 1), noisy(after, 2)))
    said = describe(result.folder, "--model", "counter")
    assert said["caption"] == result.summary.caption
    first, second = said["places"]
    assert (first["caption"], first["changed_px"], first["place"]) == ("6000 reddened", 6000, "east")
    assert (second["caption"], second["place"]) == ("2000 reddened", "south-west")
    assert second["changed_ha"] == pytest.approx(20, rel=0.002)
    assert (second["x"], second["y"]) == GRID @ (40, 665)


def test_a_captioner_describes_a_small_scene_whole(tmp_path, describe, captioner):
    ground = forest((200, 256))
    result, _ = run(tmp_path, *write_pair(tmp_path, noisy(ground, 1), noisy(painted(ground, np.s_[20:50, 20:60]), 2)))
    said = describe(result.folder, "--model", "counter")
    assert (said["caption"], said["source"], said["places"]) == ("1200 reddened", "trained", [])
    assert "disagree" in said["warnings"][-1]


@pytest.mark.parametrize("seed", range(8))
def test_the_places_are_the_fullest_and_do_not_overlap(seed, monkeypatch):
    monkeypatch.setattr("landshift.captions.places._TILE_PX", 37)
    random = np.random.default_rng(seed)
    mask = texture((150, 150), seed, 4) > 1.2
    frame = Window(*random.integers(0, 20, 2).tolist(), *random.integers(20, 130, 2).tolist())
    whole = Window(0, 0, 150, 150)
    mapped = SimpleNamespace(frame=frame, changed=lambda tiles: ((tile, mask[tile.within(whole)]) for tile in tiles))
    windows = most_changed(mapped, 32, 4)
    held = [mask[window.within(whole)].sum() for window in windows]
    assert all(held) and held == sorted(held, reverse=True)
    assert held[0] >= max(mask[tile.within(whole)].sum() for tile in frame.tiles(32))
    assert all(window & frame == window for window in windows)
    assert all((a & b).empty for number, a in enumerate(windows) for b in windows[:number])


def test_bad_input_names_the_way_out(tmp_path, describe):
    before, after = cleared_pair(tmp_path)
    folder = run(tmp_path, before, after)[0].folder
    with serving(failure(401, "Who are you?")) as server:
        refusals = {
            "later image": describe(before),
            "--llm": describe(folder, "--endpoint", server.url),
            "--endpoint and --llm": describe(folder, "--prompt", "urban"),
            "already made": describe(folder, "--threshold", 0.9),
            "writes no sentences": describe(folder, "--model", "buildings"),
            "--key-env": describe(folder, server=server),
        }
        write_pair(tmp_path, forest((90, 90)), forest((90, 90)))
        refusals["not the images"] = describe(folder, server=server)
        before.unlink()
        refusals["give it both images"] = describe(folder, server=server)
    assert {words: status for words, (status, err) in refusals.items() if words in err} == dict.fromkeys(refusals, 2)
    assert len(server.bodies) == 1
