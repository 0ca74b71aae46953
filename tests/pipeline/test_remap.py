"""Another threshold from a stored result, against a fresh run with that threshold."""

import numpy as np
import pytest
import shapely

import landshift
from landshift.errors import ResultError, SettingError
from landshift.results.vectors import read_fields
from tests.scenery import (
    CLOUD,
    FOREST,
    SOIL,
    box,
    counts,
    forest,
    mask_of,
    noisy,
    painted,
    read,
    write,
    write_geojson,
    write_pair,
    write_picture,
)


def scene():
    """Loss and gain of every strength and size, and a cloud."""
    before = painted(forest(), np.s_[200:240, 30:90])
    after = painted(forest(), np.s_[10:40, 220:280], CLOUD)
    for number, share in enumerate(np.linspace(0.1, 1, 8)):
        where = np.s_[60 : 64 + 5 * number, 20 + 34 * number : 45 + 34 * number]
        after = painted(after, where, FOREST + share * (SOIL - FOREST))
    return noisy(before, 1), noisy(after, 2)


def options_for(case, folder):
    aoi = write_geojson(folder / "aoi.geojson", {"a": shapely.Polygon(box((62, 280), (10, 200)).exterior.coords[:3])})
    zones = write_geojson(folder / "z.geojson", {"west": box((0, 300), (0, 150)), "east": box((0, 300), (150, 300))})
    return {
        "spectral": {},
        "dnbr": {"model": "dnbr", "mask": write(folder / "m.tif", mask_of(np.s_[:70, :60]).view(np.uint8))},
        "scoped": {
            "aoi": aoi,
            "min_area": 3.0,
            "zones": zones,
            "zone_field": "name",
            "within": write(folder / "f.tif", mask_of(np.s_[:, :150]).view(np.uint8)),
        },
    }[case]


def assert_same(again, fresh):
    for name in ("change_path", "score_path"):
        np.testing.assert_array_equal(read(getattr(again, name)), read(getattr(fresh, name)))
    own = {"created", "made_from"}
    assert again.summary.model_dump(exclude=own) == fresh.summary.model_dump(exclude=own)
    np.testing.assert_equal(read_fields(again.regions_path), read_fields(fresh.regions_path))
    assert sorted(file.name for file in again.folder.iterdir()) == fresh.summary.files
    assert again.summary.caption in again.report_path.read_text(encoding="utf-8")


@pytest.mark.parametrize("case", ["spectral", "dnbr", "scoped"])
def test_it_gives_what_detect_would_have(tmp_path, case):
    pair, options = write_pair(tmp_path, *scene(), scale=1e-4), options_for(case, tmp_path)
    result = landshift.detect(*pair, tmp_path / "first", threshold=0.5, **options)
    for threshold in (0.9, 0.12):  # each from the last, so that nothing may be lost on the way
        earlier, result = result, landshift.remap(result.folder, tmp_path / f"{threshold}", threshold=threshold)
        fresh = landshift.detect(*pair, tmp_path / "fresh", threshold=threshold, overwrite=True, **options)
        assert result.summary.changed_px != earlier.summary.changed_px
        assert_same(result, fresh)
    assert sum(item.px > 0 for item in result.summary.classes) > 1
    if case == "scoped":
        assert (result.folder / "zones.csv").read_bytes() == (fresh.folder / "zones.csv").read_bytes()


def test_plain_pictures_and_a_network_are_mapped_again_in_place(tmp_path):
    dates = [(counts(date[2::-1]) // 10).clip(1, 254).astype(np.uint8) for date in scene()]
    pair = [write_picture(tmp_path / f"{name}.png", date) for name, date in zip("ab", dates, strict=True)]
    (aoi := tmp_path / "aoi.geojson").write_text(shapely.to_geojson(shapely.box(20, 30, 250, 260)))
    first = landshift.detect(*pair, tmp_path / "first", aoi=aoi)
    again = landshift.remap(first, first.folder, threshold=0.004, overwrite=True)
    assert_same(again, landshift.detect(*pair, tmp_path / "fresh", aoi=aoi, threshold=0.004))


def test_what_cannot_be_mapped_again_says_why_and_writes_nothing(tmp_path):
    pair = write_pair(tmp_path, *scene())
    result, out = landshift.detect(*pair, tmp_path / "first"), tmp_path / "out"
    with pytest.raises(SettingError, match="above 0"):
        landshift.remap(result, out, threshold=0)
    with pytest.raises(ResultError, match="already exists"):
        landshift.remap(result, result.folder, threshold=0.3)
    pair[0].unlink()
    with pytest.raises(ResultError, match=r"before\.tif, which is not a file here"):
        landshift.remap(result, out, threshold=0.3)
    (result.folder / "remap.zip").write_bytes(b"PK")
    with pytest.raises(ResultError, match="damaged"):
        landshift.remap(result, out, threshold=0.3)
    (result.folder / "remap.zip").unlink()
    assert landshift.open_result(result.folder).summary == result.summary
    with pytest.raises(ResultError, match="Run detect again"):
        landshift.remap(result, out, threshold=0.3)
    assert not out.exists()
