"""What holds for any weights, shown on a tiny random SAM."""

import logging
import subprocess
import sys
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import psutil
import pytest

import landshift
from landshift.detectors.anychange import engine
from landshift.errors import LandshiftError, ModelError, SettingError
from landshift.nn.sam.model import Sam
from tests.datasets.toy import landscape
from tests.scenery import GRID, box, changed, read, run, write, write_geojson

SHAPE, HIDDEN = (40, 300), np.s_[:20, 100:140]


@pytest.fixture
def files(tmp_path):
    before, after, _ = landscape(0, SHAPE)
    after[:, *HIDDEN] = 0
    return [write(tmp_path / f"{number}.tif", date, nodata=0) for number, date in enumerate((before, after))]


@pytest.fixture
def settings(tiny_sams):
    return {"encoder": str(tiny_sams["hiera"]), "zoom": 4, "angle": 2}  # two tiles


@pytest.fixture
def detect(tmp_path, files, settings):
    return lambda set=None, **more: run(tmp_path, *files, model="anychange", set=settings | (set or {}), **more)


def test_the_map_depends_on_neither_workers_nor_area_nor_cache(detect, tmp_path, monkeypatch, own_cache):
    result, change = detect(workers=1)
    score = read(result.score_path)
    assert changed(change).any()
    assert (change[HIDDEN] == 255).all()
    assert result.summary.unobserved_px == 20 * 40
    np.testing.assert_array_equal(read(detect(workers=2)[0].score_path), score)

    first, second = own_cache.rglob("*.anychange")
    first.write_bytes(first.read_bytes()[:-40])
    second.write_bytes(second.read_bytes()[:300] + bytes(9) + second.read_bytes()[309:])
    aoi = write_geojson(tmp_path / "aoi.json", {"": box((5, 35), (262, 290))})
    inside = read(detect(workers=5, aoi=aoi)[0].score_path)
    np.testing.assert_array_equal(inside[:, 5:35, 262:290], score[:, 5:35, 262:290])


def test_clicks_and_thresholds_encode_nothing_and_import_no_torch(detect, files, settings, tmp_path):
    everything = detect({"ground": False})[1]
    x, y = GRID @ (200.5, 30.5)
    script = "import sys; from landshift.cli.app import run; sys.exit(run(sys.argv[1:]) or 'torch' in sys.modules)"
    flags = [f"--set={key}={value}" for key, value in (settings | {"stability": 0.6, "similarity": 5}).items()]
    command = ["detect", *files, "-o", tmp_path / "clicked", "--point", f"{x}, {y}, Before", *flags]
    subprocess.run([sys.executable, "-c", script, *command], check=True)
    result = landshift.open_result(tmp_path / "clicked")
    assert result.summary.model.settings["points"] == ["502005,3999695,before"]
    assert "like the objects clicked" in result.summary.caption
    assert (changed(read(result.change_path)[0]) <= changed(everything)).all()
    with pytest.raises(SettingError, match="on no object"):
        detect({"largest": 1e-9}, point=(x, y))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"point": "10,10"}, "outside the images. Give X from 500000 to 503000 and Y from 3999600 to 4000000"),
        ({"point": [GRID @ (120, 10)]}, "not observed"),
        ({"point": "1;2"}, "not understood"),
        ({"point": "1,5,2,5"}, "not understood"),
        ({"point": "1,nan"}, "not understood"),
        ({"point": (1, 2, "later")}, "not understood"),
        ({"set": {"grid": 8}}, "for mode=faithful"),
        ({"set": {"zoom": 3}}, "choose 0.5, 1, 2, 4"),
        ({"set": {"mode": "quick"}}, "'default' or 'faithful'"),
        ({"set": {"select": "otsu", "top": 3}}, "for select=top"),
        ({"set": {"encoder": "vit-x"}}, "no encoder 'vit-x'"),
    ],
)
def test_bad_input_is_explained_before_any_encoding(detect, tmp_path, own_cache, keywords, cause):
    with pytest.raises(LandshiftError, match=cause):
        detect(**keywords)
    assert not (tmp_path / "out").exists()
    assert not any(own_cache.iterdir())


def test_other_models_take_no_clicks(files, tmp_path):
    with pytest.raises(SettingError, match="--point is for --model anychange"):
        run(tmp_path, *files, model="spectral", point=(1, 2))


@pytest.mark.parametrize("shape", [(1, 1), (3, 70)])
@pytest.mark.parametrize("more", [{}, {"mode": "faithful", "grid": 1}])
def test_slivers_of_one_float_band(tmp_path, tiny_sams, shape, more):
    values = np.random.default_rng(0).random(shape, np.float32) + 1
    files = [write(tmp_path / f"{number}.tif", values) for number in (0, 1)]
    _, change = run(tmp_path, *files, model="anychange", set={"encoder": str(tiny_sams["hiera"]), **more})
    assert not change.any()


def test_a_download_is_announced_first_and_its_failure_explained(detect, monkeypatch, caplog):
    def download(repository, file, dry_run=False):
        if dry_run:
            return SimpleNamespace(file_size=897_000_000)
        assert "Downloading facebook/sam2.1-hiera-large (897 MB)" in caplog.text
        raise OSError("No route to host")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with caplog.at_level(logging.WARNING), pytest.raises(ModelError, match=r"downloaded \(No route to host\).*FOLDER"):
        detect({"encoder": "SAM2.1-Hiera-Large"})


def test_too_little_memory_is_explained(detect, monkeypatch):
    engine._engine.cache_clear()
    with monkeypatch.context() as patch, pytest.raises(ModelError, match=r"too little memory.* 0\.1 GB is free"):
        patch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e8))
        detect()
    monkeypatch.setattr(Sam, "encode", lambda *_: engine.torch.empty(2**58))
    with pytest.raises(ModelError, match="too little memory"):
        detect()


def test_the_base_install_names_the_extra(detect, monkeypatch):
    monkeypatch.setattr("landshift.extras.find_spec", lambda _: None)
    with pytest.raises(LandshiftError, match=r"pip install \"\.\[torch\]\""):
        detect()
