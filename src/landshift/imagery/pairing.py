"""From two things that the user names to a Pair that is ready for a detector."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from landshift.errors import ImageryError, NothingObservedError, SettingError
from landshift.imagery import clouds
from landshift.imagery.aligning import aligned
from landshift.imagery.areas import open_area
from landshift.imagery.bands import parse_band_list, usual_bands
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, crs_name
from landshift.imagery.harmonise import harmonised
from landshift.imagery.header import MAX_PIXELS
from landshift.imagery.image import Image, open_image
from landshift.imagery.matching import match_bands
from landshift.imagery.overcast import screened_like
from landshift.imagery.overlap import overlap_grid
from landshift.imagery.pair import Pair
from landshift.imagery.raster import cache_of
from landshift.imagery.sampling import with_sample

Source = str | os.PathLike[str]

_OPENING_CACHE_BYTES = 128 * 2**20


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user says about the images, over what the files say."""

    bands: str | Sequence[str] | None = None
    after_bands: str | Sequence[str] | None = None
    before_offset: float | None = None
    after_offset: float | None = None
    pixel_size: float | None = None
    """In metres."""
    mask: Source | Sequence[Source] = ()

    @property
    def mask_files(self) -> Sequence[Source]:
        return [self.mask] if isinstance(self.mask, str | os.PathLike) else self.mask

    def __post_init__(self) -> None:
        check_pixel_size(self.pixel_size)
        if not all(math.isfinite(offset or 0) for offset in (self.before_offset, self.after_offset)):
            raise SettingError("An offset must be a number, such as -0.1 or 0.")


def check_pixel_size(metres: float | None) -> None:
    if metres is not None and not 0 < metres < 1e6:
        raise SettingError(f"--pixel-size is {metres:g}. Give a pixel's side in metres, above 0.")


def open_pair(before: Source, after: Source | None, reading: Reading) -> Pair:
    """The two images on one grid, with all the bands that they share. No pixel is sampled yet.

    Without `after`, the one image stands for both dates.
    """
    # A look at a PNG's corners decodes all of it, and GDAL would keep up to a twentieth of the machine's memory.
    with cache_of(_OPENING_CACHE_BYTES):
        first, second = _open_both(before, after, reading)
    first, second, bands, notes = match_bands(first, second)
    first, second = (screened_like(image, (first, second)) for image in (first, second))
    first, second = _on_common_footing(first, second, notes)
    grid = overlap_grid(first.grid, second.grid)
    if grid is None:
        raise ImageryError(
            f"The images do not overlap: {first.label} is around {_place(first.grid)}, and {second.label} "
            f"around {_place(second.grid)}. Give two images of the same place."
        )
    if grid.height * grid.width > MAX_PIXELS:
        raise ImageryError(
            f"The overlap is {grid.width:,} × {grid.height:,} pixels; the limit is {MAX_PIXELS:,} in all. "
            "Split the scenes into groups that lie together."
        )
    if grid.crs is None:
        grid = replace(grid, stated_pixel_m=reading.pixel_size)
    elif reading.pixel_size is not None:
        notes.append("--pixel-size was not used, since the images are georeferenced.")
    if (reading.bands or reading.after_bands) and {first.scenes[0].named_by, second.scenes[0].named_by} == {"product"}:
        notes.append("--bands was not used, since both images are products that name their own bands.")
    own_notes = (note for image in (first, second) for scene in image.scenes for note in scene.notes)
    masks = tuple(open_area(mask, grid) for mask in reading.mask_files)
    return Pair(first, second, grid, bands, masks, notes=tuple(dict.fromkeys([*own_notes, *notes])))


def prepare(pair: Pair, *, extra_bands: Sequence[str] = (), least_shift_px: float = 0, workers: int = 1) -> Pair:
    """Narrow to the bands worth reading, even out mosaics, sample, and correct a shift.

    A shift under `least_shift_px` is measured and left.
    """
    usual = usual_bands(pair.bands)
    pair = replace(pair, bands=tuple(name for name in pair.bands if name in usual or name in extra_bands))
    before, after = (harmonised(image, pair.bands, pair.grid) for image in (pair.before, pair.after))
    pair = _observed(with_sample(replace(pair, before=before, after=after), workers))
    # A shift can move what little was observed out of the overlap.
    return _with_shadows_sought(_observed(aligned(pair, least_shift_px, workers)))


def _open_both(before: Source, after: Source | None, reading: Reading) -> tuple[Image, Image]:
    """For each date, the widest period is preferred: the earliest scene before, the latest after."""

    def opened(names: Sequence[Sequence[str] | None]) -> tuple[Image, Image]:
        first = open_image(before, bands=names[0], offset=reading.before_offset)
        if after is None:
            return first, first
        return first, open_image(after, bands=names[1], offset=reading.after_offset, latest_first=True)

    for_both, for_after = (
        None if text is None else parse_band_list(text) for text in (reading.bands, reading.after_bands)
    )
    if for_both is None or for_after is not None:
        return opened([for_both, for_after])
    # Where one file lists these very bands in its own order, --bands was meant for the other.
    trusted = [_names_them_itself(before, for_both)]
    trusted.append(trusted[0] if after is None else _names_them_itself(after, for_both, latest_first=True))
    return opened([None if trusts and not all(trusted) else for_both for trusts in trusted])


def _names_them_itself(source: Source, bands: Sequence[str], *, latest_first: bool = False) -> bool:
    try:
        image = open_image(source, latest_first=latest_first)
    except ImageryError:
        # It may open only once its bands are named. Any other fault comes up again then.
        return False
    return image.scenes[0].named_by in ("metadata", "product") and set(bands) <= set(image.band_names)


def _on_common_footing(before: Image, after: Image, notes: list[str]) -> tuple[Image, Image]:
    """Let an image without a place take that of the other, where that is plainly meant."""
    for image in (before, after):
        if not image.grid.placed and image.scenes[0].rasters[0].has_control_points:
            notes.append(f"{image.label} has control points but no map grid. Orthorectify it to get true positions.")
    if before.grid.crs and after.grid.crs:
        return before, after
    guide, other = sorted((before, after), key=lambda image: (image.grid.crs is None, not image.grid.placed))
    if not other.grid.placed:
        if other.grid.window != guide.grid.window:
            raise ImageryError(
                f"{before.label} is {before.grid.width} × {before.grid.height} pixels and {after.label} is "
                f"{after.grid.width} × {after.grid.height}, and {other.label} has no georeferencing to line them "
                "up by. Georeference both, or crop them to the same ground and size."
            )
        if guide.grid.placed:
            notes.append(f"{other.label} has no georeferencing, and was taken to lie exactly on {guide.label}.")
        placed = other.placed_on(guide.grid)
    elif guide.grid.crs:
        notes.append(f"{other.label} names no CRS, and was taken to be in {crs_name(guide.grid.crs)}.")
        placed = other.placed_on(replace(other.grid, crs=guide.grid.crs))
    else:
        placed = other
    return (placed, after) if other is before else (before, placed)


def _place(grid: Grid) -> str:
    if grid.crs is None:
        x, y = grid.to_map(grid.width / 2, grid.height / 2)
        return f"x {x:,.0f}, y {y:,.0f}"
    lon, lat = grid.to_lonlat(grid.width / 2, grid.height / 2)
    return f"{abs(lat):.3f}°{'NS'[bool(lat < 0)]} {abs(lon):.3f}°{'EW'[bool(lon < 0)]}"


def _observed(pair: Pair) -> Pair:
    if not pair.sample:
        causes = [
            f"{image.label} is " + ", ".join(f"{share:.0%} {Cover(i).label}" for i, share in enumerate(shares) if share)
            for image, shares in zip((pair.before, pair.after), pair.sample_cover, strict=True)
        ]
        raise NothingObservedError(
            f"No pixel was observed on both dates. In the overlap, {causes[0]}, and {causes[1]}. "
            "Choose clearer images, or a folder of several for each date; leave out any empty band with --bands."
        )
    return pair


def _with_shadows_sought(pair: Pair) -> Pair:
    """Shadows are sought only on a date that has cloud, and only in known reflectance."""
    if not (pair.has_reflectance and set(clouds.SHADOW_BANDS) <= set(pair.bands)):
        return pair
    first, second = (shares[Cover.CLOUD] + shares[Cover.SHADOW] > 0.001 for shares in pair.sample_cover)
    pair = replace(pair, seeks_shadow=(first, second))
    sample = tuple(patch for patch in map(pair.with_shadows, pair.sample) if patch.observed.any())
    return replace(pair, sample=sample or pair.sample)
