import json
import multiprocessing
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from landshift import LandshiftError
from landshift.imagery.grid import Window
from landshift.imagery.image import open_image
from tests.imagery.deliveries import S2_CODES
from tests.scenery import BANDS, counts, forest, write

KEYS = ("blue", "green", "red", "nir", "swir16", "swir22")


def earth_search_item(folder, ground, *, stored_offset=1000, suffix="", **properties):
    assets = {"thumbnail": {"href": "thumbnail.jpg", "roles": ["thumbnail"]}, "scl": {"href": f"SCL.tif{suffix}"}}
    write(folder / "SCL.tif", np.full(ground.shape[1:], 4, np.uint8), driver="COG")
    for key, code, plane in zip(KEYS, S2_CODES, ground, strict=True):
        write(folder / f"{code}.tif", counts(plane, stored_offset), driver="COG", blocksize=128)
        assets[key] = {"href": f"./{code}.tif{suffix}", "raster:bands": [{"nodata": 0, "scale": 1e-4, "offset": -0.1}]}
    properties |= {"constellation": "sentinel-2", "datetime": "2023-08-21T22:19:41Z"}
    item = {"type": "Feature", "stac_version": "1.0.0", "id": "S2A_1", "properties": properties, "assets": assets}
    (folder / "item.json").write_text(json.dumps(item))
    return folder / "item.json"


def serve(folder, port, sent):
    class Ranges(BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.partition("?")[0].lstrip("/")
            if not file.is_file():
                return self.send_error(404)
            content = file.read_bytes()
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            body = content[int(asked[1]) : int(asked[2]) + 1] if asked else content
            self.send_response(206 if asked else 200)
            if asked:
                self.send_header("Content-Range", f"bytes {asked[1]}-{int(asked[1]) + len(body) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)
                sent.value += len(body)

        do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Ranges)
    port.put(server.server_port)
    server.serve_forever()


@contextmanager
def served(folder):
    """In its own process, since GDAL may hold Python's lock while it waits for a reply."""
    context = multiprocessing.get_context("fork")
    port, sent = context.Queue(), context.Value("q")
    process = context.Process(target=serve, args=(folder, port, sent), daemon=True)
    process.start()
    try:
        yield f"http://127.0.0.1:{port.get(timeout=20)}", sent
    finally:
        process.kill()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize(
    ("stored_offset", "flag", "mentioned"), [(1000, False, False), (0, True, False), (0, False, True)]
)
def test_the_offset_is_applied_once_whatever_the_item_claims(tmp_path, stored_offset, flag, mentioned):
    ground = forest((64, 64))
    flags = {"earthsearch:boa_offset_applied": flag}
    image = open_image(earth_search_item(tmp_path, ground, stored_offset=stored_offset, **flags))
    np.testing.assert_allclose(image.read(BANDS, image.grid, image.grid.window)[0], ground, atol=1e-4)
    assert bool(image.scenes[0].notes) == mentioned and str(image.dates[0]) == "2023-08-21"


def test_an_item_by_url_is_read_by_window_and_its_token_stays_out_of_names(tmp_path):
    ground = forest((1536, 1536))
    earth_search_item(
        tmp_path, ground, stored_offset=0, suffix="?sig=SECRET", **{"earthsearch:boa_offset_applied": True}
    )
    with served(tmp_path) as (address, sent):
        image = open_image(f"{address}/item.json?token=SECRET")
        values, _, _ = image.read(BANDS, image.grid, Window(700, 700, 50, 50))
    np.testing.assert_allclose(values, ground[:, 700:750, 700:750], atol=1e-4)
    assert sent.value < 0.1 * sum(file.stat().st_size for file in tmp_path.glob("*.tif"))
    assert "SECRET" not in image.label + "".join(raster.label for raster in image.scenes[0].rasters)


def test_a_remote_item_cannot_name_local_files_and_a_missing_one_is_explained(tmp_path):
    item = earth_search_item(tmp_path, forest((16, 16)))
    item.write_text(item.read_text().replace("./B", f"file://{tmp_path}/B"))
    assert open_image(item).band_names == BANDS
    with served(tmp_path) as (address, _):
        with pytest.raises(LandshiftError, match="only http"):
            open_image(f"{address}/item.json")
        with pytest.raises(LandshiftError, match="404"):
            open_image(f"{address}/other.json")
