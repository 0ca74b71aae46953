"""The same scenes in other forms: file formats, mosaics, crops, polygons and data sets."""

import json
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np
import rasterio
import rasterio.shutil
import shapely

from benchmarks.speed import scenes
from benchmarks.speed.bench import Bench

_CELL_PX = 8192
_SENTINEL_BANDS = {"B02": 10, "B03": 10, "B04": 10, "B08": 10, "B11": 20, "B12": 20}


def saved_as(bench: Bench, folder: Path, side: int, form: str) -> None:
    suffix, options = {
        "strips": (".tif", {"compress": "deflate"}),
        "one-strip": (".tif", {"compress": "deflate", "blockysize": side}),
        "png": (".png", {"driver": "PNG", "zlevel": 1}),
    }[form]
    for source in bench.pair(scenes.aerial, side):
        rasterio.shutil.copy(source, folder / source.with_suffix(suffix).name, **options)


def jpeg2000(bench: Bench, folder: Path, side: int) -> None:
    """As Sentinel-2 comes: a lossless file for each band in 1,024 px tiles, and the shortwave bands at 20 m."""
    for source in bench.pair(scenes.six_bands, side):
        (folder / source.stem).mkdir()
        with rasterio.open(source) as scene:
            for index, (band, pixel_m) in enumerate(_SENTINEL_BANDS.items(), 1):
                grid = scenes.grid_of(side * 10 // pixel_m, pixel_m)
                header = (grid.width, grid.height, 1, grid.crs, grid.transform, "uint16")
                path = folder / source.stem / f"T51SUR_{band}_{pixel_m}m.jp2"
                with rasterio.open(path, "w", "JP2OpenJPEG", *header, reversible=True, quality=100) as file:
                    file.write(scene.read([index], out_shape=(1, *grid.window.shape)))


def repeated(bench: Bench, folder: Path, side: int, scene: str) -> None:
    """A VRT that lays the same 8,192² pixels side by side, so that a huge pair takes no room."""
    make, size = {"aerial": (scenes.aerial, _CELL_PX), "six_bands": (scenes.six_bands, 10_980)}[scene]
    cell = f'xSize="{_CELL_PX}" ySize="{_CELL_PX}"'
    for source in bench.pair(make, size):
        with rasterio.open(source) as file:
            bands = [
                f'<VRTRasterBand dataType="{rasterio.dtypes.typename_fwd[rasterio.dtypes.dtype_rev[file.dtypes[0]]]}">'
                f"<Description>{name or colour.name}</Description>"
                + "".join(
                    f'<SimpleSource><SourceFilename relativeToVRT="1">../{source.parent.name}/{source.name}'
                    f'</SourceFilename><SourceBand>{index}</SourceBand><SrcRect xOff="0" yOff="0" {cell}/>'
                    f'<DstRect xOff="{col}" yOff="{row}" {cell}/></SimpleSource>'
                    for row, col in product(range(0, side, _CELL_PX), repeat=2)
                )
                + "</VRTRasterBand>"
                for index, name, colour in zip(file.indexes, file.descriptions, file.colorinterp, strict=True)
            ]
            place = f"<SRS>{scenes.UTM}</SRS><GeoTransform>{str(file.transform.to_gdal())[1:-1]}</GeoTransform>"
        text = f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{place}{"".join(bands)}</VRTDataset>'
        (folder / f"{source.stem}.vrt").write_text(text)


def crops(bench: Bench, folder: Path, count: int) -> None:
    """pairs.csv, of 256 px pairs that all differ: GeoTIFFs and plain PNGs by turns."""
    corners = np.random.default_rng(9).integers(0, 6325 - 256, (count, 2)).tolist()
    names = [f"{{}}-{number}.{'png' if number % 2 else 'tif'}" for number in range(count)]
    for source in bench.pair(scenes.aerial, 6325):
        with rasterio.open(source) as scene:
            for name, (row, col) in zip(names, corners, strict=True):
                window, path = ((row, row + 256), (col, col + 256)), folder / name.format(source.stem)
                if path.suffix == ".png":
                    cv2.imwrite(str(path), scene.read([3, 2, 1], window=window).transpose(1, 2, 0))
                    continue
                header = (256, 256, 3, scene.crs, scene.window_transform(window), "uint8")
                with rasterio.open(path, "w", "GTiff", *header, compress="deflate") as file:
                    file.write(scene.read(window=window))
    rows = (f"pair-{number},{name.format('before')},{name.format('after')}\n" for number, name in enumerate(names))
    (folder / "pairs.csv").write_text("name,before,after\n" + "".join(rows))


def polygons(bench: Bench, folder: Path, side: int) -> None:
    """For a 10 m pair: aoi.geojson, of a hundredth of it, and zones.geojson, with a parcel for every 4,000 pixels."""
    x, y = scenes.ORIGIN
    scene = shapely.box(x, y - 10 * side, x + 10 * side, y)
    centres = np.random.default_rng(9).random((side**2 // 4000, 2)) * 10 * side + scene.bounds[:2]
    parcels = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres))), scene)
    crs = {"type": "name", "properties": {"name": scenes.UTM}}
    for name, shapes in (("zones", parcels), ("aoi", [scene.centroid.buffer(side / np.sqrt(np.pi))])):
        features = [{"type": "Feature", "properties": {}, "geometry": shape.__geo_interface__} for shape in shapes]
        text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
        (folder / f"{name}.geojson").write_text(text)


def labelled(bench: Bench, folder: Path, count: int) -> None:
    """A data set of so many 512 px quarters of LEVIR scenes to train on, and a quarter as many in each other split."""
    for split, pairs in (("train", count), ("val", count // 4), ("test", count // 4)):
        source = bench.data / "levir" / split
        # The larger a label's file, the more change it shows.
        labels = sorted((source / "label").iterdir(), key=lambda file: -file.stat().st_size)
        for label, row, col in islice(product(labels, (0, 512), (0, 512)), pairs):
            for part in ("A", "B", "label"):
                (folder / split / part).mkdir(parents=True, exist_ok=True)
                scene = cv2.imread(str(min((source / part).glob(f"{label.stem}.*"))), cv2.IMREAD_UNCHANGED)
                quarter = scene[row : row + 512, col : col + 512]
                cv2.imwrite(str(folder / split / part / f"{label.stem}-{row}-{col}.png"), quarter)
