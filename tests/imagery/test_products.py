import datetime
import shutil

import numpy as np
import pytest
from affine import Affine

from landshift import LandshiftError
from landshift.imagery.cover import Cover
from landshift.imagery.image import open_image
from tests.imagery.deliveries import S2_CODES, landsat, sentinel2
from tests.scenery import (
    BANDS,
    CLEARING,
    DATA,
    GRID,
    counts,
    f1,
    forest,
    mask_of,
    needs_data,
    noisy,
    painted,
    run,
    write,
)

GROUND = forest((64, 64))


def whole(source, names=BANDS, **keywords):
    image = open_image(source, **keywords)
    return image.read(names, image.grid, image.grid.window)[:2]


def assert_reflectance(source, ground=GROUND, **keywords):
    values, cover = whole(source, BANDS[:4], **keywords)
    np.testing.assert_allclose(values, ground[:4], atol=1e-4)
    assert not cover.any()


@pytest.mark.parametrize("level", ["1C", "2A"])
@pytest.mark.parametrize("offset", [False, True])
def test_sentinel2_reflectance_with_and_without_the_offset(tmp_path, level, offset):
    product = sentinel2(tmp_path, GROUND, level=level, offset=offset, date="20200101")
    assert_reflectance(product)
    image = open_image(product)
    assert image.dates == [datetime.date(2020, 1, 1)] and image.grid.transform == GRID
    assert np.abs(whole(product)[0][4:] - GROUND[4:]).mean() < 0.005


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "metadata", "parent", "both"])
@pytest.mark.parametrize("make", [sentinel2, landsat])
def test_a_product_in_any_wrapping_and_nothing_is_written_beside_it(tmp_path, make, form):
    product = make(tmp_path / "in", GROUND)
    if form == "metadata":
        source = next(file for file in product.iterdir() if "MT" in file.name)
    elif form == "parent":
        source = product.parent
    elif form == "both":
        shutil.make_archive(product.parent / "download", "zip", product.parent, product.name)
        source = product.parent
    else:
        source = shutil.make_archive(tmp_path / "my download", form, product.parent, product.name)
    present = sorted(tmp_path.rglob("*"))
    assert_reflectance(source)
    assert len(open_image(source).scenes) == 1 and sorted(tmp_path.rglob("*")) == present


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_a_cut_off_archive(tmp_path, form):
    product = landsat(tmp_path / "in", GROUND)
    archive = tmp_path / shutil.make_archive(tmp_path / "a", form, product)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(LandshiftError, match="truncated"):
        open_image(archive)


def test_scene_classes(tmp_path):
    scl = np.full((32, 32), 4, np.uint8)
    scl[0, :12] = range(12)
    _, cover = whole(sentinel2(tmp_path, GROUND, scl=scl))
    names = [Cover(value).label for value in cover[1, 1:24:2]]
    assert names == ["no data"] * 2 + ["clear", "cloud shadow"] + ["clear"] * 4 + ["cloud"] * 3 + ["snow"]
    assert np.count_nonzero(cover) == 7 * 4


@pytest.mark.parametrize("offset", [0, 1000])
def test_loose_sentinel2_bands_tell_their_offset_by_their_values(tmp_path, offset):
    for code, plane in zip(S2_CODES, GROUND, strict=True):
        write(tmp_path / f"T33SVA_20200101T101031_{code}.tif", counts(plane, offset))
    assert_reflectance(tmp_path)
    assert bool(open_image(tmp_path).scenes[0].notes) == bool(offset)
    assert_reflectance(tmp_path, GROUND + offset / 1e4 - 0.01, offset=-0.01)


@pytest.mark.parametrize(
    ("satellite", "collection"), [("LT04", 2), ("LT05", 1), ("LE07", 2), ("LC08", 1), ("LC08", 2), ("LC09", 2)]
)
def test_landsat_reflectance(tmp_path, satellite, collection):
    assert_reflectance(landsat(tmp_path, GROUND, satellite=satellite, collection=collection))


@pytest.mark.parametrize(
    ("collection", "meanings"),
    [
        (1, ["no data", "clear", "clear", "cloud shadow", "snow", "cloud", "clear", "clear"]),
        (2, ["no data", "cloud", "cloud", "cloud", "cloud shadow", "snow", "clear", "clear"]),
    ],
)
def test_landsat_quality_bits_differ_by_collection(tmp_path, collection, meanings):
    qa = np.zeros((64, 64), np.uint16)
    qa[0, :8] = 1 << np.arange(8)
    _, cover = whole(landsat(tmp_path, GROUND, collection=collection, qa=qa))
    assert [Cover(value).label for value in cover[0, :8]] == meanings


@pytest.mark.parametrize(
    ("suffix", "order"), [("SR_clip", [0, 1, 2, 3]), ("SR_8b_harmonized", [4, 0, 5, 1, 4, 2, 5, 3])]
)
def test_planetscope_by_folder_or_file_with_its_mask(tmp_path, suffix, order):
    image = write(tmp_path / f"20220105_101530_12_2414_3B_AnalyticMS_{suffix}.tif", counts(GROUND[order]))
    udm = np.zeros((8, 64, 64), np.uint8)
    udm[0], udm[6] = 1, 90
    for column, band in enumerate((1, 2, 3, 4, 5, 7)):
        udm[0, 0, column], udm[band, 0, column] = 0, 1
    write(tmp_path / "20220105_101530_12_2414_3B_udm2_clip.tif", udm)
    for source in (tmp_path, image):
        values, cover = whole(source, BANDS[:4])
        np.testing.assert_allclose(values, GROUND[:4], atol=1e-4)
        assert [Cover(v).label for v in cover[0, :7]] == ["snow", "cloud shadow", *["cloud"] * 3, "no data", "clear"]


def test_planetscope_radiance_is_scaled_by_its_metadata(tmp_path):
    factors = np.array([2e-5, 2.2e-5, 2.5e-5, 3.7e-5])
    write(
        tmp_path / "20220105_101530_1003_3B_AnalyticMS.tif",
        np.round(GROUND[:4] / factors[:, None, None]).astype("uint16"),
    )
    bands = "".join(
        f"<ps:bandSpecificMetadata><ps:bandNumber>{number}</ps:bandNumber>"
        f"<ps:reflectanceCoefficient>{factor}</ps:reflectanceCoefficient></ps:bandSpecificMetadata>"
        for number, factor in enumerate(factors, 1)
    )
    metadata = tmp_path / "20220105_101530_1003_3B_AnalyticMS_metadata.xml"
    metadata.write_text(f'<ps:E xmlns:ps="urn:planet">{bands}</ps:E>')
    assert_reflectance(metadata)


def test_naip_keeps_its_infrared_even_where_it_is_zero(tmp_path):
    stored = np.full((4, 64, 64), 100, np.uint8)
    stored[3, :40] = 0
    image = open_image(write(tmp_path / "m_3912112_sw_10_060_20180718_20190210.tif", stored))
    assert image.band_names == ("red", "green", "blue", "nir") and image.dates == [datetime.date(2018, 7, 18)]
    assert not image.read(image.band_names, image.grid, image.grid.window)[1].any()


@pytest.mark.parametrize("codes", [("B", "G", "R", "N"), ("MS1", "MS2", "MS3", "MS4")])
def test_kompsat(tmp_path, codes):
    for code, plane in zip(codes, GROUND, strict=False):
        write(tmp_path / f"K3A_20200502044513_28193_00345678_L1G_{code}.tif", counts(plane))
    write(
        tmp_path / "K3A_20200502044513_28193_00345678_L1G_P.tif", counts(GROUND[0]), transform=GRID @ Affine.scale(0.25)
    )
    assert np.array_equal(whole(tmp_path, BANDS[:4])[0], counts(GROUND[:4]))


def test_any_folder_of_band_files(tmp_path):
    for number, (name, plane) in enumerate(zip(BANDS, GROUND, strict=True)):
        write(tmp_path / "named" / f"Green valley {name.upper()}.TIF", counts(plane))
        write(tmp_path / "numbered" / f"c{number + 8}.tif", counts(plane))
    assert np.array_equal(whole(tmp_path / "named")[0], counts(GROUND))
    assert np.array_equal(whole(tmp_path / "numbered", bands=BANDS)[0], counts(GROUND))
    with pytest.raises(LandshiftError, match=r"--bands.*c8\.tif, c9\.tif, c10\.tif"):
        open_image(tmp_path / "numbered", bands=BANDS[:3])


def test_two_sensors_meet_on_their_shared_bands(tmp_path):
    ground = forest()
    coarse = painted(ground, np.s_[99:159, 81:180]).reshape(6, 100, 3, 100, 3).mean(axis=(2, 4))
    later = landsat(tmp_path, noisy(coarse * 0.93 + 0.005), date="20240801", transform=GRID @ Affine.scale(3))
    result, change = run(tmp_path, sentinel2(tmp_path, noisy(ground)), later)
    assert f1(change == 1, mask_of(np.s_[33:53, 27:60], (100, 100))) > 0.98
    assert sorted(result.summary.inputs.bands) == sorted(BANDS) and result.summary.warnings == []


@needs_data
def test_the_two_real_sentinel2_metadata_files_give_equal_reflectance_and_no_change(tmp_path):
    real = whole(DATA / "oscd/saclay_e/imgs_2")[0][:, :300, :300]
    old, new = (
        sentinel2(
            tmp_path, real, offset=offset, metadata=next(DATA.glob(f"sentinel2-safe/*{baseline}*/MTD*")).read_bytes()
        )
        for offset, baseline in ((False, "N0212"), (True, "N0509"))
    )
    np.testing.assert_allclose(whole(old)[0], whole(new)[0], atol=1e-4)
    assert_reflectance(new, real)
    assert run(tmp_path, old, new)[0].summary.changed_px == 0


@needs_data
def test_the_real_landsat_collection_2_product():
    folder = next((DATA / "landsat-c2").iterdir())
    for source in (folder, *folder.glob("*MTL*")):
        values, cover = whole(source)
        assert 0.3 < np.median(values[3][cover == 0]) < 0.45
        assert np.mean(cover[cover != Cover.NO_DATA] == Cover.CLOUD) > 0.8


def test_a_clearing_between_two_sentinel2_baselines(tmp_path):
    ground = forest()
    before = sentinel2(tmp_path, noisy(ground), offset=False, date="20210820")
    _, change = run(tmp_path, before, sentinel2(tmp_path, noisy(painted(ground, CLEARING), 2)))
    assert f1(change == 1, mask_of(CLEARING)) > 0.99


@pytest.mark.parametrize("stored", [lambda x: x.astype("float32"), lambda x: np.round(x * 65535).astype("uint16")])
def test_copernicus_browser_exports(tmp_path, stored):
    for code, plane in zip(S2_CODES, GROUND, strict=True):
        write(tmp_path / f"2023-08-21-00_00_2023-08-21-23_59_Sentinel-2_L2A_{code}_(Raw).tiff", stored(plane))
    assert_reflectance(tmp_path)


@pytest.mark.parametrize(
    "prefix", ["", "clip_LC08_L2SP_190034_20200704_20200913_02_T1_", "LC08_CU_011009_20160707_20210502_02_", None]
)
def test_landsat_under_other_names_or_stacked_keeps_its_scale_and_mask(tmp_path, prefix):
    qa = np.where(mask_of(np.s_[:8], (64, 64)), 1 << 3, 21824)
    names = [*(f"SR_B{number}" for number in range(2, 8)), "QA_PIXEL"]
    stack = np.round([*((GROUND + 0.2) / 2.75e-5), qa]).astype("uint16")
    for name, plane in zip(names, stack, strict=True):
        write(tmp_path / f"bands/{prefix}{name}.TIF", plane)
    values, cover = whole(write(tmp_path / "stack.tif", stack, names=names) if prefix is None else tmp_path / "bands")
    np.testing.assert_allclose(values, GROUND, atol=1e-4)
    assert np.array_equal(cover == Cover.CLOUD, qa == 1 << 3)


def test_band_files_with_a_scene_classification_and_an_undeclared_collar(tmp_path):
    for name, plane in zip(BANDS, GROUND, strict=True):
        write(tmp_path / f"{name}.tif", counts(plane) * mask_of(np.s_[4:], (64, 64)))
    write(tmp_path / "scl.tif", np.where(mask_of(np.s_[60:], (64, 64)), 9, 4).astype("uint8"))
    assert sorted(open_image(tmp_path).band_names) == sorted(BANDS)
    assert whole(tmp_path)[1][:, 0].tolist() == [Cover.NO_DATA] * 4 + [Cover.CLEAR] * 56 + [Cover.CLOUD] * 4


def test_a_folder_further_up_does_not_make_bands_sentinel2(tmp_path):
    for number in range(1, 8):
        write(tmp_path / f"sentinel2_vs_landsat/l8/B0{number}.tif", counts(GROUND[0]))
    assert open_image(tmp_path / "sentinel2_vs_landsat/l8").scenes[0].named_by == "label"
