"""`detect` as a whole command, from start to report: each model, option and format, and the hard maps."""

from collections.abc import Iterator
from functools import partial

from benchmarks.speed import deliveries, scenes
from benchmarks.speed.bench import SIDES, Bench, Case, Step


def buildings(bench: Bench, side: int) -> Iterator[Step]:
    yield bench.detect("`detect`, RGB", side, *bench.pair(scenes.aerial, side))


def six_bands(model: str, bench: Bench, side: int) -> Iterator[Step]:
    yield bench.detect("`detect`, six bands", side, *bench.pair(scenes.six_bands, side), "--model", model)


def options(bench: Bench, side: int) -> Iterator[Step]:
    pair, polygons = bench.pair(scenes.six_bands, side), bench.input(deliveries.polygons, side)
    yield bench.detect("`spectral` with 1,000; 10,000 zones", side, *pair, "--zones", polygons / "zones.geojson")
    yield bench.detect("`spectral` with `--min-area 1`", side, *pair, "--min-area", 1)
    yield bench.detect("`spectral` in an area of 1%", 0, *pair, "--aoi", polygons / "aoi.geojson")
    yield bench.detect("`spectral` across two UTM zones", side, *bench.pair(scenes.in_two_zones, side))


def formats(bench: Bench, side: int) -> Iterator[Step]:
    for form, name in (("strips", "a striped TIFF"), ("one-strip", "a TIFF of one strip"), ("png", "PNG")):
        yield bench.detect(f"`buildings` on {name}", side, *bench.pair(deliveries.saved_as, side, form))


def jpeg2000(bench: Bench, side: int) -> Iterator[Step]:
    yield bench.detect("`spectral` on six JPEG 2000 bands", side, *bench.pair(deliveries.jpeg2000, side))


def hard_maps(bench: Bench, side: int) -> Iterator[Step]:
    for pattern, name in (
        ("specks", "0.1; 1 million specks"),
        ("net", "one region that spans the scene"),
        ("holes", "one region with 0.1; 1 million holes"),
    ):
        pair = bench.pair(scenes.planted, side, pattern)
        yield bench.detect(f"`dndvi`: {name}", side, *pair, "--model", "dndvi", "--set", "offset=0")


CASES = [
    Case("buildings", buildings, (1024, *SIDES, 8192)),
    Case("spectral", partial(six_bands, "spectral"), (1024, *SIDES, 10_980)),
    Case("forest", partial(six_bands, "forest")),
    Case("dnbr", partial(six_bands, "dnbr")),
    Case("options", options),
    Case("formats", formats),
    Case("jpeg2000", jpeg2000, (1024, 3240)),
    Case("hard-maps", hard_maps),
]
