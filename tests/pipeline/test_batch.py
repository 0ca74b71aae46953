import csv
import json
import os
import shutil
import signal
import time
from dataclasses import replace

import psutil
import pytest
import rasterio.shutil

import landshift
from landshift import LandshiftError
from landshift.bundles.bundle import SHIPPED_FOLDER
from landshift.cli.app import run
from landshift.pipeline.batch import batch as batching
from landshift.pipeline.batch.pairs import read_pairs
from landshift.pipeline.batch.processes import in_processes
from tests.pipeline.wide import assert_same
from tests.scenery import box, cleared_pair, write_geojson

GOOD = ["cleared,in/before.tif,in/after.tif", "still,in/before.tif,in/before.tif"]


@pytest.fixture
def table(tmp_path):
    cleared_pair(tmp_path / "in")

    def write(*rows, header="name,before,after"):
        (tmp_path / "pairs.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return tmp_path / "pairs.csv"

    return write


def results(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_bad_pairs_stop_no_other_and_show_in_the_table_and_the_status(table, tmp_path, capsys):
    (tmp_path / "cut.tif").write_bytes((tmp_path / "in/after.tif").read_bytes()[:300_000])
    bad = {
        "lost,in/no.tif,in/after.tif": "does not exist",
        "cut,in/before.tif,cut.tif": "cut.tif",
        "CLEARED,in/after.tif,in/before.tif": "taken by line 2",
        "../up,in/before.tif,in/after.tif": "folder's name",
        "Index.html,in/before.tif,in/after.tif": "taken by the index",
        "half,in/before.tif": "'after' is empty",
        "<script>,in/no.tif,in/after.tif": "does not exist",
    }
    pairs, out = table(GOOD[0], *bad, "=São #1/2,in/before.tif,in/before.tif"), tmp_path / "out"
    assert run(["batch", str(pairs), "-o", str(out), "--json"]) == 1
    printed, rows = json.loads(capsys.readouterr().out), results(out)
    assert (printed["mapped"], printed["skipped"], printed["failed"]) == (2, 0, len(bad))
    assert all(
        row["status"] == "failed" and cause in row["error"] for row, cause in zip(rows[1:], bad.values(), strict=False)
    )
    assert float(rows[0]["changed_ha"]) == pytest.approx(60, rel=0.002) == printed["changed_ha"]
    assert (rows[-1]["name"], rows[-1]["changed_px"], rows[1]["changed_px"]) == ("'=São #1/2", "0", "")
    assert sorted(os.listdir(out)) == ["=São #1_2", "cleared", "index.html", "results.csv"]  # noqa: PTH208
    page = (out / "index.html").read_text(encoding="utf-8")
    assert "<script>" not in page and 'href="./%3DS%C3%A3o%20%231_2/report.html"' in page
    assert_same(landshift.open_result(out / "cleared"), landshift.detect(*cleared_paths(tmp_path), tmp_path / "alone"))


def cleared_paths(folder):
    return [str(folder / "in" / name) for name in ("before.tif", "after.tif")]


def test_finished_pairs_are_skipped_only_while_they_hold(table, tmp_path):
    out = tmp_path / "out"
    first = landshift.batch(table(*GOOD), out)
    stamp = (out / "still/change.tif").stat().st_mtime_ns
    assert landshift.batch(table(*GOOD), out) == replace(first, skipped=2)
    assert [pair.status for pair in landshift.batch(table(*GOOD), out, min_area=1).pairs] == ["failed"] * 2

    (tmp_path / "in/after.tif").write_bytes((tmp_path / "in/before.tif").read_bytes())
    stale = landshift.batch(table(*GOOD), out)
    assert "other inputs or settings" in stale.pairs[0].error and stale.changed_ha == 0
    assert landshift.open_result(out / "cleared").summary.changed_px == 6000
    again = landshift.batch(table(*GOOD), out, overwrite=True)
    assert (again.skipped, again.changed_px, again.failed) == (1, 0, [])
    assert (out / "still/change.tif").stat().st_mtime_ns == stamp


def test_processes_give_the_same_table_and_leave_large_pairs_to_the_tiler(table, tmp_path, monkeypatch):
    pairs = table(*GOOD, "lost,no.tif,no.tif")
    alone = landshift.batch(pairs, tmp_path / "alone", workers=1)
    monkeypatch.setattr(batching, "_FEWEST_FOR_PROCESSES", 1)
    assert landshift.batch(pairs, tmp_path / "shared", workers=2).pairs == alone.pairs


def test_a_crash_costs_only_its_own_item():
    def work(number):
        return os.kill(os.getpid(), signal.SIGKILL) if number == 5 else number * 2

    assert list(in_processes(work, range(8), 2, lambda number: "lost")) == [0, 2, 4, 6, 8, "lost", 12, 14]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_interruption_ends_the_processes_quietly():
    def work(number):
        time.sleep(60 * bool(number))
        return os.getpid()

    answers = in_processes(work, range(40), 2, str)
    process = next(answers)
    answers.close()
    assert not psutil.pid_exists(process)


def test_a_row_may_have_options_of_its_own(table, tmp_path):
    write_geojson(tmp_path / "north.json", {"a": box((0, 130), (0, 300))})
    rows = [f"{GOOD[0]},north.json,", "whole,in/before.tif,in/after.tif,,", "typo,in/before.tif,in/after.tif,,ten"]
    done = landshift.batch(table(*rows, header="name,before,after,AOI,Pixel size"), tmp_path / "out")
    assert [pair.changed_px for pair in done.pairs] == [3000, 6000, None] and "line 4" in done.pairs[2].error


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffPairs of 2026;;\r\n\r\nName;Before;AFTER;\r\n a ; in/before.tif ;in/after.tif;\r\n;;;\r\n",
        "after\tname\tbefore\nin/after.tif\ta\tin/before.tif\n",
        'name,before,after\na,"""in\\before.tif""",in\\after.tif',
    ],
)
def test_tables_as_people_save_them(table, tmp_path, text):
    clean = read_pairs(table("a,in/before.tif,in/after.tif"))
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert read_pairs(tmp_path / "saved.csv") == clean and [clean[0].before, clean[0].after] == cleared_paths(tmp_path)


def test_paths_from_the_working_folder_are_found_too(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lists").mkdir()
    moved = table(*GOOD).rename(tmp_path / "lists/pairs.csv")
    assert read_pairs(moved)[0].after == cleared_paths(tmp_path)[1]


def test_what_would_fail_every_pair_is_refused_at_once(table, tmp_path):
    for keywords, cause in (
        ({"model": "magic"}, "no model"),
        ({"threshold": 2}, "--threshold"),
        ({"zones": tmp_path / "none.gpkg"}, "none.gpkg does not exist"),
        ({"pixel_size": 0}, "--pixel-size"),
    ):
        with pytest.raises(LandshiftError, match=cause):
            landshift.batch(table(*GOOD), tmp_path / "out", **keywords)
    with pytest.raises(LandshiftError, match="lists no pair"):
        landshift.batch(table(), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    (tmp_path / "results.csv").write_text("my own figures")
    with pytest.raises(LandshiftError, match="did not write"):
        landshift.batch(table(*GOOD), tmp_path, overwrite=True)
    assert (tmp_path / "results.csv").read_text() == "my own figures"


def test_a_rows_mask_adds_to_the_batchs(table, tmp_path):
    for name, rows in (("north", (0, 110)), ("south", (150, 300))):
        write_geojson(tmp_path / f"{name}.json", {"a": box(rows, (0, 300))})
    pairs = table(f"{GOOD[0]},north.json", "odd,~nobody-at-all.tif,in/after.tif,", header="name,before,after,mask")
    done = landshift.batch(pairs, tmp_path / "out", mask=tmp_path / "south.json", model="dndvi")
    assert [pair.unobserved_px for pair in done.pairs] == [260 * 300, None]


def test_a_licence_that_may_bear_on_the_results_is_shown(table, tmp_path, capsys):
    assert run(["batch", str(table(GOOD[0])), "-o", str(tmp_path / "out"), "--model", "buildings"]) == 0
    notice = landshift.open_result(tmp_path / "out/cleared").summary.model.licence_notice
    assert "cademic" in notice and notice in capsys.readouterr().err
    assert results(tmp_path / "out")[0]["licence"] == notice and "cademic" in (tmp_path / "out/index.html").read_text()


@pytest.mark.parametrize("what", ["source of a VRT of VRTs", "mask beside the image", "bundle", "nothing"])
def test_a_finished_pair_is_stale_whichever_of_its_files_changes(table, tmp_path, what):
    after = tmp_path / "in/after.tif"
    model = shutil.copytree(SHIPPED_FOLDER / "forest", tmp_path / "model")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(tmp_path / "in/before.tif", "r+") as file:
        file.write_mask(True)
    rasterio.shutil.copy(after, tmp_path / "inner.vrt", driver="VRT")
    (tmp_path / "outer.vrt").write_text((tmp_path / "inner.vrt").read_text().replace("in/after.tif", "inner.vrt"))
    pairs = table("a,in/before.tif,outer.vrt")
    assert landshift.batch(pairs, tmp_path / "out", model=model).done
    if what == "nothing":  # but what a GIS leaves beside an image that it shows
        with rasterio.open(tmp_path / "in/before.tif") as file:
            file.stats()
    else:
        os.utime({"s": after, "m": tmp_path / "in/before.tif.msk", "b": model / "model.onnx"}[what[0]], (1, 1))
    assert landshift.batch(pairs, tmp_path / "out", model=model).skipped == (what == "nothing")


@pytest.mark.parametrize(
    ("out", "cause"), [("loop", "symbolic links"), ("\udce9", "UTF-8"), ("~nobody-at-all/out", "~/nobody-at-all")]
)
def test_a_folder_that_cannot_be_is_refused_with_its_cause(table, tmp_path, monkeypatch, capfd, out, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    for command in (["batch", str(table(GOOD[0]))], ["detect", *cleared_paths(tmp_path)]):
        assert run([*command, "-o", out]) == 2 and cause in capfd.readouterr().err
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in", "loop", "pairs.csv"]


def test_a_link_to_a_folder_yet_to_be_made_is_followed(table, tmp_path):
    (tmp_path / "out").symlink_to("far/away")
    assert landshift.batch(table(GOOD[0]), tmp_path / "out").done and results(tmp_path / "far/away")


def test_no_result_is_written_into_a_folder_that_is_an_image(table, tmp_path):
    (tmp_path / "north").mkdir()
    (tmp_path / "in/after.tif").rename(tmp_path / "north/after.tif")
    assert "is one of the images" in landshift.batch(table("north,in/before.tif,north"), tmp_path).pairs[0].error
    assert [file.name for file in (tmp_path / "north").iterdir()] == ["after.tif"]
