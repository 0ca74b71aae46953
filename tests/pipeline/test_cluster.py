"""Real Dask workers give what one machine gives."""

import gc
import os
import socket
import sys

import numpy as np
import pytest
from distributed import Client

import landshift
from landshift import LandshiftError
from landshift.pipeline import cluster as cluster_module
from tests.pipeline.clusters import running_cluster, wait_for
from tests.pipeline.wide import assert_same, wide_pair
from tests.scenery import BANDS, box, cleared_pair, read, write, write_geojson


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as running:
        yield running


@pytest.fixture
def cluster(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared.grow_to(2)
    return shared


@pytest.fixture
def pair(tmp_path):
    return [os.path.relpath(file, tmp_path) for file in wide_pair(tmp_path / "in")]


@pytest.mark.parametrize("model", ["spectral", "dnbr", "forest"])
def test_two_workers_give_the_same_result(cluster, pair, tmp_path, model):
    write_geojson(tmp_path / "aoi.json", {"a": box((5, 60), (1500, 9000))})
    write_geojson(tmp_path / "zones.json", {"a": box((0, 64), (0, 2000)), "b": box((0, 64), (2000, 8000))})
    write(tmp_path / "trees.tif", np.ones((64, 2500), np.uint8))
    keywords = {"model": model, "aoi": "aoi.json", "zones": "zones.json", "within": "trees.tif", "min_area": 2}
    result = landshift.detect(*pair, "far", scheduler=cluster.address, **keywords)
    assert_same(result, landshift.detect(*pair, "near", **keywords))
    assert (tmp_path / "far/zones.csv").read_text() == (tmp_path / "near/zones.csv").read_text()


def test_anychange_too(cluster, tmp_path, tiny_sams, monkeypatch):
    monkeypatch.setenv("LANDSHIFT_CACHE_GB", "0")
    pair = [write(f"{n}.tif", np.random.default_rng(n).integers(0, 255, (3, 24, 1100), "u1")) for n in (0, 1)]
    keywords = {"model": "anychange", "set": {"encoder": str(tiny_sams["hiera"]), "zoom": 4, "angle": 2}}
    assert_same(
        landshift.detect(*pair, "far", scheduler=cluster.address, **keywords),
        landshift.detect(*pair, "near", **keywords),
    )


def test_a_worker_killed_halfway_changes_nothing(cluster, pair):
    def progress(stage, done, total):
        if stage == "Mapping" and done == 2:
            cluster.workers[0].kill()

    result = landshift.detect(*pair, "far", scheduler=cluster.address, progress=progress)
    assert len(cluster.workers) == 1 and result.summary.resumed_tiles == 0
    assert_same(result, landshift.detect(*pair, "near"))


def test_a_worker_that_dask_pauses_for_its_memory_hangs_no_run(cluster, pair, monkeypatch):
    def limit_memory(size, workers=None):
        client.run(lambda dask_worker: setattr(dask_worker.memory_manager, "memory_limit", size), workers=workers)

    def progress(stage, done, total):
        if (stage, done) == ("Mapping", 1):
            limit_memory(1000, list(client.nthreads())[:1])

    monkeypatch.setattr(cluster_module, "PATIENCE_S", 1)
    with Client(cluster.address, set_as_default=False) as client:
        try:
            result = landshift.detect(*pair, "far", scheduler=cluster.address, progress=progress)
            limit_memory(1000)
            with pytest.raises(LandshiftError, match="--memory-limit"):
                wait_for(lambda: {w["status"] for w in client.scheduler_info()["workers"].values()} == {"paused"})
                landshift.detect(*pair, "stuck", scheduler=cluster.address)
        finally:
            limit_memory(2**40)
    assert_same(result, landshift.detect(*pair, "near"))


def test_a_batch(cluster, pair, tmp_path):
    cleared_pair(tmp_path / "small")
    write_geojson(tmp_path / "aoi.json", {"a": box((0, 130), (0, 5000))})
    rows = ["name,before,after", "bad,in/no.tif,in/after.tif", "wide,in/before.tif,in/after.tif"]
    (tmp_path / "pairs.csv").write_text("\n".join([*rows, "small,small/before.tif,small/after.tif"]))
    far = landshift.batch("pairs.csv", "far", aoi="aoi.json", scheduler=cluster.address)
    assert [pair.status for pair in far.pairs] == ["failed", "ok", "ok"] and far.pairs[2].changed_px == 30 * 100
    assert far.pairs == landshift.batch("pairs.csv", "near", aoi="aoi.json").pairs


def test_an_image_that_the_workers_cannot_reach_is_named(cluster, pair, tmp_path):
    def progress(stage, done, total):
        if (stage, done) == ("Sampling", 1):
            (tmp_path / "in").rename(tmp_path / "gone")

    with pytest.raises(LandshiftError, match=r"Dask worker .*before\.tif.*same paths"):
        landshift.detect(*pair, "far", scheduler=cluster.address, progress=progress)
    assert [file.name for file in tmp_path.iterdir()] == ["gone"]


def test_a_worker_without_landshift_is_named_and_lives_on(cluster, pair):
    def hide():
        sys.hidden, sys.modules["landshift.pipeline.cluster"] = sys.modules.get("landshift.pipeline.cluster"), None

    def restore():
        del sys.modules["landshift.pipeline.cluster"]
        sys.modules.update({"landshift.pipeline.cluster": sys.hidden} if sys.hidden else {})

    with Client(cluster.address, set_as_default=False) as client:
        client.run(hide)
        try:
            with pytest.raises(LandshiftError, match="Install the same landshift"):
                landshift.detect(*pair, "far", scheduler=cluster.address)
        finally:
            client.run(restore)
        assert len(client.nthreads()) == 2


def test_a_cluster_that_is_lost_keeps_what_was_done(pair, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster_module, "PATIENCE_S", 0)
    monkeypatch.setattr(cluster_module, "CONNECT_S", 2)
    with running_cluster(tmp_path_factory.mktemp("doomed"), 0) as doomed:
        with pytest.raises(LandshiftError, match="no worker"):
            landshift.detect(*pair, "far", scheduler=doomed.address)
        doomed.grow_to(1)
        with pytest.raises(LandshiftError, match="was lost"):
            landshift.detect(
                *pair,
                "far",
                scheduler=doomed.address,
                progress=lambda stage, *_: stage == "Mapping" and doomed.processes[0].kill(),
            )
    result = landshift.detect(*pair, "far")
    assert result.summary.resumed_tiles > 0
    assert_same(result, landshift.detect(*pair, "near"))


def test_addresses_at_which_no_scheduler_is(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_S", 0.2)
    pair = cleared_pair(tmp_path)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for address in (
            f"tcp://127.0.0.1:{unheard.getsockname()[1]}",
            "tcp://127.0.0.1:port",
            "pigeon://127.0.0.1:1",
            " ",
        ):
            with pytest.raises(LandshiftError, match="dask scheduler"):
                landshift.detect(*pair, tmp_path / "out", scheduler=address)
            # One that the garbage collector had to close could deadlock the next.
            assert {one.status for one in gc.get_objects() if type(one) is Client} <= {"closed", "newly-created"}
    assert not (tmp_path / "out").exists()


def test_arrays_and_a_series(cluster, tmp_path):
    before, after = cleared_pair(tmp_path / "in")
    near = read(landshift.detect(before, after, "near").change_path)
    far = landshift.detect(read(before), read(after), "far", bands=BANDS, scheduler=cluster.address)
    np.testing.assert_array_equal(read(far.change_path), near)
    made = landshift.series([before, before, after], "series", dates="2020,2021,2022", scheduler=cluster.address)
    np.testing.assert_array_equal(read(made.first_change_path), 2 * (near > 0))
