"""Slow formats give the same pixels through the store of decoded ones, and are decoded once."""

import pickle

import numpy as np
import pytest
import rasterio

from landshift.imagery import decoded
from landshift.imagery.grid import Window
from landshift.imagery.raster import Raster, open_raster

FORMS = {
    "png": {"driver": "PNG"},
    "jpg": {"driver": "JPEG"},
    "jp2": {"driver": "JP2OpenJPEG", "blockxsize": 64, "blockysize": 512, "reversible": True, "quality": 100},
    "tif": {"driver": "GTiff", "compress": "deflate", "blockysize": 2100},
}


@pytest.fixture(params=FORMS)
def picture(request, tmp_path, monkeypatch):
    monkeypatch.setattr(decoded, "_LEAST_BYTES", 0)
    monkeypatch.setattr(decoded, "_CELL_OF_A_PICTURE", (128, 40))
    monkeypatch.setattr(decoded, "_rings", set())
    path = tmp_path / f"picture.{request.param}"
    with rasterio.open(path, "w", width=90, height=2100, count=3, dtype="uint8", **FORMS[request.param]) as file:
        file.write(np.random.default_rng(0).integers(0, 256, (3, 2100, 90), np.uint8))
    with rasterio.open(path) as file:
        return path, file.read()


def check_windows(raster, values):
    random, whole = np.random.default_rng(1), raster.grid.window
    for _ in range(25):
        window = Window(*random.integers([0, 0, 1, 1], [2100, 90, 700, 90]).tolist()) & whole
        bands = random.permutation(3)[: random.integers(1, 4)]
        found = raster.read((bands + 1).tolist(), window)
        np.testing.assert_array_equal(found, values[bands][(slice(None), *window.within(whole))])
        found[:] = 0  # as the readers do with fill


@pytest.mark.parametrize("room", [0, 3000, 100_000])
def test_any_window_however_little_room_there_is(picture, monkeypatch, room):
    monkeypatch.setattr(decoded, "_MOST_BYTES", room)
    with open_raster(picture[0]) as raster:
        check_windows(raster, picture[1])


def test_nothing_is_decoded_twice_even_after_closing(picture, monkeypatch):
    (path, values), times, decode = picture, np.zeros((3, 2100, 90), int), Raster._decode

    def counted(raster, indexes, window):
        times[np.subtract(indexes, 1), *window.within(raster.grid.window)] += 1
        return decode(raster, indexes, window)

    monkeypatch.setattr(Raster, "_decode", counted)
    with open_raster(path) as raster:
        check_windows(raster, values)
    check_windows(raster, values)
    assert times.max() == 1
    with pickle.loads(pickle.dumps(raster)) as copy:
        check_windows(copy, values)
