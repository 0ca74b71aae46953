import os

import numpy as np
import pytest

from landshift.detectors.anychange.cache import BULKY, Cache, name_for
from landshift.errors import SettingError

ENTRY = {"values": np.arange(1000, dtype=np.int32)}


def test_bulky_entries_go_first_and_then_those_unused_longest(tmp_path):
    cache = Cache(tmp_path, 13_500)  # three entries
    (tmp_path / "notes.txt").write_text("mine")
    for age, name in enumerate(["old", "used", "new" + BULKY]):
        cache.put(name, ENTRY)
        os.utime(next(tmp_path.glob(f"{name}.*")), (age, age))
    cache.put("fourth", ENTRY)
    assert cache.get("new" + BULKY) is None
    np.testing.assert_array_equal(cache.get("old")["values"], ENTRY["values"])
    cache.put("fifth", ENTRY)
    assert {file.stem for file in tmp_path.iterdir()} == {"notes", "old", "fourth", "fifth"}


def test_a_limit_of_nothing_keeps_nothing(monkeypatch, own_cache):
    monkeypatch.setenv("LANDSHIFT_CACHE_GB", "0")
    Cache.of_user().put("one", ENTRY)
    assert not any(own_cache.iterdir())
    monkeypatch.setenv("LANDSHIFT_CACHE_GB", "2 GB")
    with pytest.raises(SettingError, match="number of gigabytes"):
        Cache.of_user()


def test_a_folder_that_cannot_be_written_costs_one_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    for name in "ab":
        Cache(tmp_path / "file" / "cache", 10**6).put(name, ENTRY)
    assert caplog.text.count("cannot be written") == 1


def test_names_follow_content_and_shape():
    values = np.arange(6, dtype=np.uint8)
    assert name_for("a", values.reshape(2, 3)) == name_for("a", np.asfortranarray(values.reshape(2, 3)))
    assert (
        len({name_for("a", values), name_for("b", values), name_for("a", values + 1), name_for("a", values[None])}) == 4
    )
