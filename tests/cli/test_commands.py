import json
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from affine import Affine

from landshift.cli.app import run
from tests.imagery.deliveries import sentinel2
from tests.scenery import BANDS, GRID, cleared_pair, counts, forest, write, write_picture


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


def test_json_is_the_summary_alone(tmp_path, command):
    flags = [
        "--min-area",
        "1",
        "--threshold",
        "0.6",
        "--workers",
        "1",
        "--set",
        "context-px=1",
        "--bands",
        "-,green,red,nir,-,-",
    ]
    status, out, err = command("detect", *cleared_pair(tmp_path, names=None), "-o", "out", "--json", *flags)
    summary = json.loads(out)
    assert status == 0 and summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["inputs"]["bands"] == ["red", "green", "nir"] and summary["model"]["settings"]["context_px"] == 1
    assert "Model: spectral, because" in err and "cannot tell" in err


def test_the_demo_says_that_it_is_synthetic_and_can_be_repeated(tmp_path, command):
    for _ in range(2):
        status, out, err = command("demo")
        assert status == 0 and "vegetation loss" in out and "synthetic" in err
        assert out.splitlines()[-1] == f"Report: {tmp_path / 'landshift-demo/report.html'}"
    command("detect", *cleared_pair(tmp_path), "-o", "real")
    assert command("demo", "-o", "real")[0] == 2


def test_the_demo_s_inputs_agree_with_their_truth_and_replace_nobody_s_files(tmp_path, command):
    assert command("demo", "--inputs", "-o", ".")[0] == 0
    images = sorted(tmp_path.glob("synthetic-*.tif"))
    assert command("detect", *images[:2], "-o", "map", "--within", "forest.tif")[0] == 0
    with rasterio.open("truth.tif") as truth, rasterio.open("map/change.tif") as change:
        expected, mapped = np.choose(truth.read(1), [0, 4, 2]), change.read(1)
    assert (mapped == expected)[(expected > 0) | (mapped % 255 > 0)].mean() > 0.99

    assert command("demo", "--inputs", "-o", ".")[0] == 2
    images[-1].unlink()
    assert "will not replace" in command("demo", "--inputs", "-o", ".", "--overwrite")[2]


def test_models_state_their_licences(command):
    assert "academic" in command("models")[1].lower()
    listed = json.loads(command("models", "--json")[1])["models"]
    assert [model["name"] for model in listed] == ["spectral", "dndvi", "dnbr", "anychange", "buildings", "forest"]


def test_inspect(tmp_path, command):
    ground = forest((256, 256))
    scl = np.full((128, 128), 4, np.uint8)
    scl[:32] = 9
    before = sentinel2(tmp_path, ground, offset=False, date="20210820")
    after = sentinel2(tmp_path, np.roll(ground, 2, axis=2), scl=scl)
    text = command("inspect", before, after)[1]
    for fact in (
        "Sentinel-2 L2A",
        "2023-08-21",
        "× 0.0001 − 0.1",
        "% cloud",
        "2.00 px right",
        "EPSG:32633",
        "take spectral",
    ):
        assert fact in text
    found = json.loads(command("inspect", after, "--json")[1])
    assert found["overlap"] is None and found["images"][0]["cover_percent"]["cloud"] == 25


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("missing", "does not exist"),
        ("text", "cannot be opened as an image"),
        ("empty", "cannot be opened as an image"),
        ("empty folder", "holds no image"),
        ("cut tiff", "truncated|cut off"),
        ("cut png", "truncated"),
        ("cut jpeg", "truncated"),
        ("cut envi", "truncated"),
        ("elsewhere", "do not overlap"),
        ("unobserved", "No pixel was observed"),
        ("unlike sizes", "no georeferencing"),
    ],
)
def test_bad_images_exit_2_naming_the_file_and_the_cause(tmp_path, command, case, cause):
    stored = counts(forest())
    photo = (stored[:3] // 8).astype(np.uint8)
    good = write(tmp_path / "good.tif", stored[:3])
    bad = tmp_path / "bad"
    makers = {
        "missing": lambda: bad,
        "text": lambda: bad.write_text("<html>Please log in</html>") and bad,
        "empty": lambda: bad.touch() or bad,
        "empty folder": lambda: bad.mkdir() or bad,
        "cut tiff": lambda: cut_short(write(bad, stored[:3])),
        "cut png": lambda: cut_short(write_picture(bad.with_suffix(".png"), photo)),
        "cut jpeg": lambda: cut_short(write_picture(bad.with_suffix(".jpg"), photo)),
        "cut envi": lambda: cut_short(write(bad, stored[:3], driver="ENVI")),
        "elsewhere": lambda: write(bad, stored[:3], transform=GRID @ Affine.translation(999, 0)),
        "unobserved": lambda: write(bad, stored[:3] * 0, nodata=0),
        "unlike sizes": lambda: write_picture(bad.with_suffix(".png"), photo[:, :200]),
    }
    path = makers[case]()
    present = set(tmp_path.iterdir())
    status, out, err = command("detect", good, path, "-o", "out", "--json")
    assert (status, out) == (2, "") and set(tmp_path.iterdir()) == present
    assert path.name in err and any(words in err for words in cause.split("|"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "magic"], "no model 'magic'"),
        (["--model", "."], "not a model bundle"),
        (["--threshold", "1.5"], "--threshold"),
        (["--threshold", "nan"], "--threshold"),
        (["--threshold", "high"], "--threshold"),
        (["--min-area", "-1"], "--min-area"),
        (["--pixel-size", "0"], "--pixel-size"),
        (["--workers", "0"], "--workers"),
        (["--bands", "red,green"], "--bands names 2 bands"),
        (["--set", "colour=3"], "no setting 'colour'"),
        (["--set", "context_px=wide"], "context_px=wide"),
        (["--set", "context_px"], "KEY=VALUE"),
        (["--wibble"], "--wibble"),
    ],
)
def test_bad_options_exit_2(tmp_path, command, flags, cause):
    path = write(tmp_path / "a.tif", counts(forest((20, 20))), names=BANDS)
    status, _, err = command("detect", path, path, "-o", "out", *flags)
    assert status == 2 and cause in err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "absent"), [(["--help"], ["numpy", "rasterio", "pydantic"]), (["demo"], ["torch", "onnxruntime"])]
)
def test_commands_load_only_what_they_need(tmp_path, arguments, absent):
    program = f"import sys; from landshift.cli.app import run; run({arguments}); "
    program += f"sys.exit(bool({set(absent)} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True).returncode == 0
