"""A tab's work, without a browser."""

import os
import threading

import cv2
import numpy as np
import psutil
import pytest

pytest.importorskip("nicegui")

import landshift
from landshift.web import desk as desk_module
from landshift.web.desks import Desks
from landshift.web.order import Order
from landshift.web.pages import picker
from landshift.web.worker import Job
from tests.scenery import GRID, box, changed, cleared_pair, noisy, read, texture, write, write_geojson


@pytest.fixture
def folder(tmp_path):
    cleared_pair(tmp_path / "opened")
    return tmp_path / "opened"


@pytest.fixture
def desks(folder):
    yield (desks := Desks(folder, None, 10**6))
    desks.close()


def endless_detect(*, progress, **keywords):
    """Hangs with its rasters half written, and never asks whether to stop."""

    def hang(stage, done, total):
        if stage == "Writing":
            progress("Hanging", os.getpid(), 10**9)
            threading.Event().wait()

    landshift.detect(**keywords, progress=hang)


def test_a_run_blocks_no_other_tab_and_cancel_leaves_nothing_of_it(desks, monkeypatch):
    hanging, pids, report = threading.Event(), [], Job.progress

    def watch(job, stage, done, total):
        report(job, stage, done, total)
        if stage == "Hanging":
            pids.append(done)
            hanging.set()

    first, second = desks.of_tab("first"), desks.of_tab("second")
    first.order, second.order = Order("before.tif", "after.tif"), Order("before.tif", "after.tif")
    with monkeypatch.context() as patch:
        patch.setattr(Job, "progress", watch)
        patch.setattr(desk_module, "detect", endless_detect)
        stuck = first.run()
        assert hanging.wait(300)
    assert list(first.workspace.output.rglob("change.tif"))
    second.run().result()
    assert second.layer.result.summary.changed_ha == pytest.approx(60, rel=0.01)

    first.cancel()
    stuck.result()
    assert not psutil.pid_exists(pids[0]) and not list(first.workspace.output.iterdir())
    assert (first.shown, first.problem, first.jobs) == (None, None, [])

    # Nor can it see or open the other's work.
    first.open(second.workspace.name_of(second.layer.result.folder)).result()
    assert "outside" in first.problem and first.shown is None
    outputs = first.workspace.output.parent
    assert picker.entries(first.workspace, outputs.parent, picker.RESULT) == [first.workspace.output]

    # The slider keeps the run and its own last place, and the chat follows it.
    for threshold in (0.6, 0.7, 0.95):
        second.set_threshold(threshold).result()
    assert sorted(path.name for path in second.workspace.output.iterdir()) == ["result", "spectral-at-95"]
    second.ask("how many patches are there?").result()
    assert second.layer.result.summary.model.threshold == pytest.approx(0.95, abs=0.003) and second.problem is None
    assert second.conversation.session.result == second.layer.result
    second.ask("run dnbr").result()
    assert second.layer.result.summary.model.name == "dnbr" and second.said == second.conversation.turns


def test_no_image_model_or_result_leads_out_of_the_folder(desks, folder, tmp_path):
    outside = cleared_pair(tmp_path / "private")
    (folder / "link.tif").symlink_to(outside[0])
    (folder / "stack.vrt").write_text(
        '<VRTDataset rasterXSize="300" rasterYSize="300"><VRTRasterBand dataType="UInt16" band="1"><SimpleSource>'
        f"<SourceFilename>{outside[0]}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    desk = desks.of_tab("tab")
    assert "link.tif" not in [path.name for path in picker.entries(desk.workspace, folder, picker.IMAGE)]
    for name in ("link.tif", "stack.vrt", "../private/before.tif"):
        desk.order = Order(name, "after.tif")
        for start in (desk.preview, desk.run):
            start().result()
            assert "outside the opened folder" in desk.problem and desk.shown is None
    for encoder in ("../private", "someone/model"):
        desk.order = Order("before.tif", "after.tif", model="anychange", settings={"encoder": encoder})
        desk.run().result()
        assert encoder in desk.problem

    # A result whose images lie elsewhere shows its own pictures, and no more.
    landshift.detect(*outside, folder / "copied")
    desk.open("copied").result()
    assert desk.shown.backdrop.pair is None and desk.shown.backdrop.tile(0, 0, 0, 0) and not desk.order.before
    desk.set_threshold(0.9).result()
    assert "outside the opened folder" in desk.problem


def picture(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("case", ["whole", "part", "old"])
def test_tiles_show_the_images_and_the_map_in_their_places(desks, folder, case):
    shape, roof = (300, 2500), np.s_[64:160, 2304:2432]
    ground = 100 + 6 * np.stack([texture(shape, seed, 12) for seed in range(3)])
    before, after = (noisy(ground, seed, 1).clip(75, 120).astype(np.uint8) for seed in (1, 2))
    after[:, *roof] = np.array([250, 200, 30])[:, None, None]
    aoi = write_geojson(folder / "aoi.json", {"": box((32, 200), (2176, 2480), GRID)}) if case == "part" else None
    files = write(folder / "a.tif", before), write(folder / "b.tif", after)
    result = landshift.detect(*files, folder / "map", model="spectral", aoi=aoi)
    if case == "old":
        (result.folder / "remap.zip").unlink()
    desk = desks.of_tab("tab")
    desk.open("map").result()
    backdrop, layer, mask = desk.shown.backdrop, desk.layer, changed(read(result.change_path)[0])
    assert mask[roof].all()

    for zoom in (0, -1, -3):
        scale, col = 2**-zoom, 2304 // (256 * 2**-zoom)
        part = np.s_[:256, col * 256 : col * 256 + 256]
        expected = after[::-1, ::scale, ::scale].transpose(1, 2, 0)[part].astype(int)
        inner = np.s_[: expected.shape[0] - 1, : expected.shape[1] - 1]
        assert np.abs(picture(backdrop.tile(1, zoom, col, 0))[inner] - expected[inner]).mean() < 8
        assert picture(backdrop.tile(0, zoom, col, 0)).max() < 130
        painted = np.ptp(picture(layer.tile(zoom, col, 0))[..., :3], axis=2) > 100
        blocks = cv2.dilate(mask.view(np.uint8), np.ones((scale, scale), np.uint8), anchor=(0, 0))[::scale, ::scale]
        np.testing.assert_array_equal(painted[inner], blocks[part][inner])
    assert picture(layer.tile(0, 0, 0))[..., 3].any() == (case == "part"), "ground outside the area is dimmed"
    assert backdrop.tile(0, 0, 10, 0) is layer.tile(0, 0, -1) is None
    rows, cols = np.array(layer.outline(1)[0]).T
    assert (rows.min(), rows.max(), cols.min(), cols.max()) == pytest.approx((64, 160, 2304, 2432), abs=1)


def test_an_opened_result_is_made_again_with_its_settings(desks, folder):
    zones = write_geojson(folder / "zones.json", {"a": box((0, 130), (0, 300))})
    keywords = {"set": {"context_px": 0}, "zones": zones, "zone_field": "code"}
    zones.write_text(zones.read_text().replace('"name": "a"', '"name": "a", "code": "Z7"'))
    landshift.detect(folder / "before.tif", folder / "after.tif", folder / "made", **keywords)
    desk = desks.of_tab("a")
    desk.open("made").result()
    desk.run().result()
    again = desk.layer.result
    assert desk.problem is None and again.folder.name != "made" and again.summary.model.settings["context_px"] == 0
    assert "Z7" in (again.folder / "zones.csv").read_text()
    again.summary.model.name, again.summary.model.settings = "anychange", {"points": ["500805,3998995,before"]}
    assert Order.behind(again, desk.workspace).clicks == [pytest.approx((100.5, 80.5, "before"))]
