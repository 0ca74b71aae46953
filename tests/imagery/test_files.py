"""Single raster files, as people save them."""

import datetime
import pickle

import numpy as np
import pytest
import rasterio
from rasterio.enums import ColorInterp

from landshift import LandshiftError
from landshift.imagery.bands import known_name, parse_band_list
from landshift.imagery.image import open_image
from landshift.imagery.pairing import Reading, open_pair
from tests.scenery import BANDS, counts, forest, write, write_picture

RANDOM = np.random.default_rng(0)
PHOTO = RANDOM.integers(1, 255, (3, 64, 64), np.uint8)


def whole(path, **keywords):
    image = open_image(path, **keywords)
    values, cover, _ = image.read(image.band_names, image.grid, image.grid.window)
    return image.band_names, values, cover == 0


@pytest.mark.parametrize("kind", ["uint8", "int8", "uint16", "int16", "int32", "uint32", "int64", "float32", "float64"])
def test_every_type_reads_as_stored(tmp_path, kind):
    stored = (PHOTO // 2 + 1).astype(kind)
    _, values, observed = whole(write(tmp_path / "a.tif", stored))
    assert np.array_equal(values, stored) and observed.all()


def test_radar_samples_read_as_amplitude(tmp_path):
    assert whole(write(tmp_path / "a.tif", np.full((4, 4), 3 + 4j, np.complex64)))[1][0, 0, 0] == 5


@pytest.mark.parametrize(
    ("kind", "fill", "declared"),
    [
        ("int16", -9999, True),
        ("int16", -9999, False),
        ("uint16", 0, True),
        ("uint16", 0, False),
        ("uint8", 255, True),
        ("float32", np.nan, False),
        ("float32", np.inf, False),
        ("float32", -3.4e38, False),
        ("float64", -1.7e308, True),
    ],
)
def test_fill_is_not_observed(tmp_path, kind, fill, declared):
    stored = PHOTO.astype(kind)
    stored[:, :20] = fill
    _, values, observed = whole(write(tmp_path / "a.tif", stored, nodata=fill if declared else None))
    assert not observed[:20].any() and observed[20:].all() and np.isfinite(values).all()


def test_one_missing_band_hides_a_measurement_but_not_a_deep_colour(tmp_path):
    stored = PHOTO.copy()
    stored[0, 5, 5] = 0
    assert whole(write(tmp_path / "photo.tif", stored, nodata=0))[2].all()
    assert not whole(write(tmp_path / "counts.tif", stored.astype("uint16"), nodata=0))[2][5, 5]


def test_alpha_and_mask_bands(tmp_path):
    alpha = np.full((1, 64, 64), 255, np.uint8)
    alpha[:, :, :10] = 0
    with rasterio.open(write(tmp_path / "masked.tif", PHOTO), "r+") as file:
        file.write_mask(alpha[0])
    for path in (write_picture(tmp_path / "a.png", np.vstack([PHOTO, alpha])), tmp_path / "masked.tif"):
        names, _, observed = whole(path)
        assert names == ("red", "green", "blue") and np.array_equal(observed, alpha[0] > 0)


def test_infrared_tagged_as_alpha_is_a_band_and_is_mentioned(tmp_path):
    path = write(tmp_path / "a.tif", np.vstack([PHOTO, RANDOM.integers(0, 200, (1, 64, 64), np.uint8)]))
    with rasterio.open(path) as file:
        assert file.colorinterp[3] == ColorInterp.alpha
    names, _, observed = whole(path)
    assert names == ("red", "green", "blue", "nir") and observed.all()
    assert "--bands" in open_image(path).scenes[0].notes[0]


def test_a_palette_is_read_as_its_colours(tmp_path):
    with rasterio.open(write(tmp_path / "a.tif", np.array([[1, 2]], np.uint8)), "r+") as file:
        file.write_colormap(1, {1: (10, 20, 30, 255), 2: (40, 50, 60, 255)})
    assert whole(tmp_path / "a.tif")[1][:, 0].T.tolist() == [[10, 20, 30], [40, 50, 60]]


@pytest.mark.parametrize(
    "descriptions",
    [
        ("Blue", "GREEN", "red ", "Near-Infrared", "SWIR 1", "swir_2"),
        ("B2", "B3", "B4", "B8", "B11", "B12"),
        ("B02", "B03", "B04", "B08", "B11", "B12"),
        ("SR_B2", "SR_B3", "SR_B4", "SR_B5", "SR_B6", "SR_B7"),
        ("SR_B1", "SR_B2", "SR_B3", "SR_B4", "SR_B5", "SR_B7"),
        ("Band 2 (Blue)", "Band 3 (Green)", "Band 4 (Red)", "nir08", "swir16", "swir22"),
    ],
)
def test_names_from_descriptions(tmp_path, descriptions):
    assert whole(write(tmp_path / "a.tif", counts(forest((8, 8))), names=descriptions))[0] == BANDS


@pytest.mark.parametrize("wavelengths", [(0.48, 0.56, 0.66, 0.865, 1.6, 2.2), (482, 562, 655, 833, 1610, 2200)])
def test_names_from_wavelengths_in_either_unit(tmp_path, wavelengths):
    with rasterio.open(write(tmp_path / "a.tif", counts(forest((8, 8)))), "r+") as file:
        for index, wavelength in enumerate(wavelengths, 1):
            file.update_tags(index, wavelength=wavelength)
    assert whole(tmp_path / "a.tif")[0] == BANDS


def test_red_edge_is_not_red():
    assert [known_name(text) for text in ("Red Edge 2", "red edge", "infrared", "red/green")] == [
        "rededge2",
        "rededge1",
        None,
        None,
    ]


@pytest.mark.parametrize("typed", ["red,green,blue,nir", "Red, Green, Blue, NIR,", "R;G;B;nir", "red green blue nir"])
def test_bands_as_people_type_them(typed):
    assert parse_band_list(typed) == ("red", "green", "blue", "nir")


@pytest.mark.parametrize(("typed", "cause"), [("red,gren", "gren"), ("red,red", "twice"), ("-,-", "no band")])
def test_mistyped_bands(typed, cause):
    with pytest.raises(LandshiftError, match=cause):
        parse_band_list(typed)


def test_a_stacked_quality_band_is_a_mask(tmp_path):
    scl = np.full((1, 8, 8), 4, np.uint16)
    scl[0, 0] = 9
    names, _, observed = whole(
        write(tmp_path / "a.tif", np.vstack([counts(forest((8, 8))), scl]), names=(*BANDS, "SCL"))
    )
    assert names == BANDS and observed.sum() == 56


def test_bands_flag_serves_the_unnamed_file_and_leaves_the_named_one(tmp_path):
    stored = counts(forest((8, 8)))
    plain, named = write(tmp_path / "a.tif", stored), write(tmp_path / "b.tif", stored[::-1], names=BANDS[::-1])
    pair = open_pair(plain, named, Reading(bands=",".join(BANDS)))
    patch = pair.read(pair.grid.window)
    assert np.array_equal(patch.before, patch.after)


def test_bands_flag_opens_a_folder_that_cannot_open_without_it(tmp_path):
    for number, plane in enumerate(PHOTO):
        write(tmp_path / "split" / f"part{number}.tif", plane, names=["red"])
    named = write(tmp_path / "named.tif", PHOTO[::-1], names=["red", "green", "blue"])
    with pytest.raises(LandshiftError, match="Use --bands"):
        open_pair(tmp_path / "split", named, Reading())
    for after in (tmp_path / "split", named):
        with open_pair(tmp_path / "split", after, Reading(bands="blue,green,red")) as pair:
            patch = pair.read(pair.grid.window)
        expected = PHOTO[[["blue", "green", "red"].index(name) for name in patch.bands]]
        assert np.array_equal(patch.before, expected)
        assert np.array_equal(patch.after, expected)


def test_assumed_bands_are_mentioned_and_unmatchable_ones_refused(tmp_path):
    stored = counts(forest((8, 8)))
    named, plain = write(tmp_path / "a.tif", stored, names=BANDS), write(tmp_path / "b.tif", stored)
    assert "--bands" in open_pair(named, plain, Reading()).notes[0]
    with pytest.raises(LandshiftError, match="--bands"):
        open_pair(named, write(tmp_path / "c.tif", stored[:4]), Reading())


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("a_2021-03-04.tif", "2021-03-04"),
        ("20210304T101010.tif", "2021-03-04"),
        ("04-03-2021.tif", None),
        ("1920210304.tif", None),
    ],
)
def test_only_unambiguous_dates_are_read(tmp_path, name, date):
    assert open_image(write(tmp_path / name, PHOTO)).dates == ([datetime.date.fromisoformat(date)] if date else [])


def test_a_pair_can_be_sent_to_a_worker(tmp_path):
    path = write(tmp_path / "a.tif", PHOTO)
    pair = pickle.loads(pickle.dumps(open_pair(path, path, Reading())))
    assert np.array_equal(pair.read(pair.grid.window).after, PHOTO)


@pytest.mark.parametrize(
    "claim", ['rasterXSize="2000000" rasterYSize="10"', 'rasterXSize="400000" rasterYSize="400000"']
)
def test_a_header_past_the_limits_is_refused(tmp_path, claim):
    (tmp_path / "a.vrt").write_text(f'<VRTDataset {claim}><VRTRasterBand dataType="Byte" band="1"/></VRTDataset>')
    with pytest.raises(LandshiftError, match="limits"):
        open_image(tmp_path / "a.vrt")
