"""A run that is killed continues, unless something has changed; two runs never share a folder."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
import rasterio

import landshift
from landshift import LandshiftError
from landshift.pipeline.remap import remap
from tests.pipeline.wide import TILES, assert_same, wide_pair
from tests.scenery import CLEARING, GRID, box, cleared_pair, mask_of, read, write, write_geojson

KILLED_AT = """
import os, signal, sys, landshift
def progress(stage, done, total):
    if stage == sys.argv[4] and 2 * done >= total:
        os.kill(os.getpid(), signal.SIGKILL)
landshift.detect(*sys.argv[1:4], model=sys.argv[5], min_area=3, workers=1, overwrite=True, progress=progress)
"""


@pytest.fixture
def pair(tmp_path):
    return wide_pair(tmp_path / "in")


def interrupted(*arguments, at="Joining regions", **keywords):
    def progress(stage, done, total):
        if stage == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        landshift.detect(*arguments, progress=progress, **keywords)


@pytest.mark.parametrize(("model", "stage"), [("spectral", "Mapping"), ("forest", "Mapping"), ("dnbr", "Writing")])
def test_a_killed_run_continues_to_the_same_result(tmp_path, pair, model, stage):
    out = tmp_path / "out"
    assert subprocess.run([sys.executable, "-c", KILLED_AT, *pair, out, stage, model]).returncode == -signal.SIGKILL
    assert not out.exists()
    result = landshift.detect(*pair, out, model=model, min_area=3, workers=2)
    assert TILES // 2 <= result.summary.resumed_tiles < TILES + (stage == "Writing")
    assert_same(result, landshift.detect(*pair, tmp_path / "fresh", model=model, min_area=3))


def test_anychange_continues_without_its_cache(tmp_path, tiny_sams, monkeypatch):
    monkeypatch.setenv("LANDSHIFT_CACHE_GB", "0")
    pair = [write(tmp_path / f"{n}.tif", np.random.default_rng(n).integers(0, 255, (3, 30, 40), "u1")) for n in (0, 1)]
    keywords = {"model": "anychange", "set": {"encoder": str(tiny_sams["hiera"])}}
    interrupted(*pair, tmp_path / "out", workers=1, **keywords)
    assert landshift.detect(*pair, tmp_path / "out", workers=2, **keywords).summary.resumed_tiles == 1


def repaint(path):
    """One pixel that no sample holds, with the file's size and time as they were."""
    facts = path.stat()
    with rasterio.open(path, "r+") as file:
        file.write(np.full((6, 1, 1), 3000, np.uint16), window=((61, 62), (5001, 5002)))
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


@pytest.mark.parametrize("what", ["pixel", "source of a VRT", "aoi", "order", "threshold", "setting", "model"])
def test_after_any_change_it_starts_afresh(tmp_path, pair, what):
    images, out = list(pair), tmp_path / "out"
    if what == "source of a VRT":
        rasterio.shutil.copy(pair[1], tmp_path / "after.vrt", driver="VRT")
        images[1] = tmp_path / "after.vrt"
    keywords = {"model": "dndvi", "aoi": write_geojson(tmp_path / "aoi.json", {"a": box((0, 64), (0, 9000))})}
    interrupted(*images, out, **keywords)
    if what in ("pixel", "source of a VRT"):
        repaint(pair[1])
    elif what == "aoi":
        write_geojson(tmp_path / "aoi.json", {"a": box((0, 30), (0, 9000))})
    elif what == "order":
        images.reverse()
    else:
        keywords |= {"threshold": {"threshold": 0.3}, "setting": {"coregister": False}, "model": {"model": "dnbr"}}[
            what
        ]
    result = landshift.detect(*images, out, **keywords)
    assert result.summary.resumed_tiles == 0
    assert_same(result, landshift.detect(*images, tmp_path / "fresh", **keywords))


def test_tiles_damaged_by_a_power_cut_are_mapped_again(tmp_path, pair):
    interrupted(*pair, tmp_path / "out", model="dndvi")
    scores, receipts = (sorted(tmp_path.glob(f".landshift-*/*/{name}-*")) for name in ("scores", "receipt"))
    scores[0].write_bytes(bytes(scores[0].stat().st_size))
    scores[1].unlink()
    receipts[2].write_bytes(b"")
    receipts[3].write_bytes(receipts[3].read_bytes()[:-5])
    result = landshift.detect(*pair, tmp_path / "out", model="dndvi")
    assert result.summary.resumed_tiles == TILES - 4
    assert_same(result, landshift.detect(*pair, tmp_path / "fresh", model="dndvi"))


def test_a_mistyped_command_costs_neither_the_old_result_nor_the_new_tiles(tmp_path, pair):
    old = landshift.detect(*pair, tmp_path / "out", model="dnbr")
    interrupted(*pair, tmp_path / "out", model="dndvi", overwrite=True)
    with pytest.raises(LandshiftError, match="--overwrite"):
        landshift.detect(*pair, tmp_path / "out", model="dndvi")
    assert landshift.open_result(tmp_path / "out") == old
    assert landshift.detect(*pair, tmp_path / "out", model="dndvi", overwrite=True).summary.resumed_tiles == TILES


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_run_into_the_folder_is_refused(tmp_path, exists):
    pair, out, refusals = cleared_pair(tmp_path / "in"), tmp_path / "out", []
    if exists:
        out.mkdir()
    (tmp_path / "link").symlink_to(out)

    def progress(stage, done, total):
        with pytest.raises(LandshiftError, match="Another run is writing") as caught:
            landshift.detect(*pair, tmp_path / "link", model="dndvi", overwrite=True)
        refusals.append(caught)

    result = landshift.detect(*pair, out, progress=progress)
    assert len(refusals) > 3
    assert_same(result, landshift.detect(*pair, tmp_path / "fresh"))


def test_a_kill_between_any_two_moves_loses_nothing(tmp_path, monkeypatch):
    """The files of a result that is replaced are moved one by one."""
    pair, out = cleared_pair(tmp_path / "in"), tmp_path / "out"
    old = landshift.detect(*pair, out, model="dndvi")
    change, rename = read(old.change_path), type(out).rename
    for fatal in (1, len(old.summary.files), len(old.summary.files) + 2):
        moves = iter(range(fatal))

        def dying(source, destination, moves=moves):
            next(moves)
            return rename(source, destination)

        with monkeypatch.context() as patch, suppress(StopIteration, RuntimeError):
            patch.setattr(type(out), "rename", dying)
            patch.setattr("shutil.rmtree", lambda *_, **__: None)
            landshift.detect(*pair, out, model="dnbr", overwrite=True)
        assert not (out / "summary.json").exists()
        with pytest.raises(LandshiftError, match="already exists"):
            landshift.detect(*pair, out)
        assert landshift.open_result(out) == old and np.array_equal(read(old.change_path), change)


def test_arrays_continue_only_if_every_pixel_is_the_same(tmp_path, pair):
    before, after = map(read, pair)
    for out, nudge in (("same", 0), ("other", 1)):
        interrupted(before, after, tmp_path / out)
        after[0, 1, 1] += nudge
        assert landshift.detect(before, after, tmp_path / out).summary.resumed_tiles == TILES * (not nudge)


@pytest.mark.parametrize("job", ["arrays", "remap", "series"])
def test_what_a_kill_leaves_is_cleared_by_the_next_run(tmp_path, monkeypatch, job):
    pair, out = cleared_pair(tmp_path / "in"), tmp_path / "out"
    made = landshift.detect(*pair, tmp_path / "in/made", model="dndvi")
    work = {
        "arrays": partial(landshift.detect, *map(read, pair), out),
        "remap": partial(remap, made, out, threshold=0.3),
        "series": partial(landshift.series, [*pair, pair[1]], out, dates="2020,2021,2022", model="dndvi"),
    }[job]

    def progress(stage, done, total):
        if stage == "Writing":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.rmtree", lambda *_, **__: None)
        work(progress=progress)
    assert list(tmp_path.rglob(".landshift-*"))
    work()
    assert not list(tmp_path.rglob(".landshift-*"))


def test_a_result_that_was_replaced_since_it_was_opened_is_not_mixed_with_the_new_one(tmp_path):
    pair, out, points = cleared_pair(tmp_path / "in"), tmp_path / "out", tmp_path / "points.csv"
    old = landshift.detect(*pair, out, model="dndvi")
    cells = [(row, col) for row in range(5, 300, 20) for col in range(5, 300, 20)]
    rows = ["{},{},{:d}".format(*GRID @ (col, row), mask_of(CLEARING)[row, col]) for row, col in cells]
    points.write_text("\n".join(["x,y,reference", *rows]))
    page = landshift.detect(*pair, out, model="dndvi", min_area=1, overwrite=True).report_path.read_text()
    with pytest.raises(LandshiftError, match="another map"):
        remap(old, tmp_path / "again", threshold=0.3)
    assert "another map" in landshift.estimate(old, points).warnings[-1]
    assert old.report_path.read_text() == page
