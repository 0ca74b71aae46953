"""Products laid out as their providers do, from six bands of reflectance."""

import numpy as np
from affine import Affine

from tests.scenery import GRID, counts, write

S2_CODES = ("B02", "B03", "B04", "B08", "B11", "B12")
JP2 = {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}


def halved(plane):
    return plane.reshape(len(plane) // 2, 2, -1, 2).mean(axis=(1, 3))


def sentinel2(
    folder,
    ground,
    *,
    date="20230821",
    offset=True,
    scl=None,
    level="2A",
    metadata=None,
    transform=GRID,
    crs="EPSG:32633",
):
    name = f"S2A_MSIL{level}_{date}T101031_N{'0509' if offset else '0212'}_R022_T33SVA_{date}T150000"
    root = folder / f"{name}.SAFE"
    images = root / f"GRANULE/L{level}_T33SVA_A042640_{date}T101034/IMG_DATA"

    def band(code, values, metres):
        stem = f"T33SVA_{date}T101031_{code}"
        path = images / (f"R{metres}m/{stem}_{metres}m.jp2" if level == "2A" else f"{stem}.jp2")
        write(path, values, crs=crs, transform=transform @ Affine.scale(metres / 10), **JP2)

    for code, plane in zip(S2_CODES, ground, strict=True):
        if code < "B10":
            band(code, counts(plane, 1000 * offset), 10)
        if code > "B10" or (level == "2A" and code != "B08"):
            band(code, counts(halved(plane), 1000 * offset), 20)
    if level == "2A":
        band("SCL", np.full(halved(ground[0]).shape, 4, np.uint8) if scl is None else scl, 20)
    write(images.parent / "QI_DATA/MSK_DETFOO_B02.jp2", np.ones((4, 4), np.uint8), **JP2)
    kind, steps = ("BOA", "BOA_QUANTIFICATION_VALUE") if level == "2A" else ("RADIO", "QUANTIFICATION_VALUE")
    offsets = "".join(f'<{kind}_ADD_OFFSET band_id="{i}">-1000</{kind}_ADD_OFFSET>' for i in range(13)) * offset
    (root / f"MTD_MSIL{level}.xml").write_bytes(
        metadata
        or f'<n1:P xmlns:n1="urn:x"><n1:G><PRODUCT_START_TIME>{date[:4]}-{date[4:6]}-{date[6:]}T10:10:31Z'
        f"</PRODUCT_START_TIME><{steps}>10000</{steps}>{offsets}</n1:G></n1:P>".encode()
    )
    return root


def landsat(folder, ground, *, satellite="LC08", collection=2, date="20200704", qa=None, row="034", **place):
    name = f"{satellite}_{'L2SP' if collection == 2 else 'L1TP'}_190{row}_{date}_20200913_0{collection}_T1"
    numbers = (2, 3, 4, 5, 6, 7) if satellite >= "LC08" and satellite[1] == "C" else (1, 2, 3, 4, 5, 7)
    root = folder / name
    for number, plane in zip(numbers, ground, strict=True):
        if collection == 2:
            write(root / f"{name}_SR_B{number}.TIF", np.round((plane + 0.2) / 2.75e-5).astype(np.uint16), **place)
        else:
            write(root / f"{name}_sr_band{number}.tif", counts(plane).astype(np.int16), **place)
    clear = np.full(ground.shape[1:], 21824 if collection == 2 else 322, np.uint16)
    write(
        root / f"{name}_{'QA_PIXEL.TIF' if collection == 2 else 'pixel_qa.tif'}", clear if qa is None else qa, **place
    )
    (root / f"{name}_MTL.txt").write_text("REFLECTANCE_MULT_BAND_4 = 2.75e-05\nREFLECTANCE_MULT_BAND_4 = 2.0E-05\n")
    return root
