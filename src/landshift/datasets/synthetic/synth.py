"""`synth`: a data set of composed pairs, in the layout of LEVIR-CD."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import PALETTE
from landshift.datasets.description import Description, write_description
from landshift.datasets.fingerprints import Fingerprints
from landshift.datasets.synthetic.canvas import Plate
from landshift.datasets.synthetic.clearing import Forest
from landshift.datasets.synthetic.sources import read_plates
from landshift.datasets.synthetic.town import Town
from landshift.datasets.synthetic.weather import as_seen
from landshift.errors import DatasetError, SettingError
from landshift.imagery.pairing import check_pixel_size
from landshift.pipeline.choice import COARSEST_FOR_BUILDINGS_M
from landshift.pipeline.resources import worker_count
from landshift.progress import Progress, silent
from landshift.results.pictures import encoded
from landshift.results.staging import staged_folder
from landshift.threads import ordered_map

Kind = Literal["buildings", "forest"]

PREVIEW_FILE = "preview.png"
MOST_PAIRS = 1_000_000
_SIDES_PX = (64, 2048)
_MOST_SOURCE_PX = 1 << 30
_BUILDINGS_M = 0.5
_PREVIEWED = 8
_COLOURS = np.array([[*bytes.fromhex(colour[1:])[::-1]] for colour in ("#000000", *PALETTE)], np.uint8)
"""Blue first, for OpenCV."""


@dataclass(frozen=True)
class Made:
    kind: Kind
    pairs: dict[str, int]
    """By split."""
    pixel_size_m: float | None
    class_shares: dict[str, float]


def synth(
    sources: Sequence[Path],
    out: Path,
    *,
    masks: Path | None = None,
    kind: Kind | None = None,
    count: int = 200,
    size_px: int = 256,
    pixel_size_m: float | None = None,
    off_nadir: Literal["small", "big"] | None = None,
    hold_out: float = 0,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = silent,
) -> Made:
    """With `hold_out`, that share of the pairs makes a validation split, from ground that no other pair shows."""
    check_pixel_size(pixel_size_m)
    _check(out, count, size_px, hold_out, seed)
    plates, seen, kind, pixel_size_m = _gather(sources, masks, kind, pixel_size_m)
    held = max(1, round(hold_out * count)) if hold_out else 0
    splits = dict(
        zip(("train", "val"), zip(_divided(plates, hold_out, seed), (count - held, held), strict=True), strict=True)
    )
    composers = {
        split: Town(own, off_nadir) if kind == "buildings" else Forest(own) for split, (own, n) in splits.items() if n
    }
    classes = composers["train"].classes
    with staged_folder(out, overwrite=False, owned=(), is_ours=lambda _: False) as folder:

        def write(number: int) -> tuple[NDArray[np.int64], NDArray[np.uint8] | None]:
            split, rng = "train" if number < count - held else "val", np.random.default_rng([seed, number])
            before, after, label = composers[split].compose(size_px, rng)
            dates = [as_seen(date, rng)[..., ::-1] for date in (before, after)]
            for part, picture in zip(("A", "B", "label"), (*dates, label), strict=True):
                _save(folder / split / part / f"synthetic_{number:06d}.png", picture)
            shown = np.hstack([*dates, _COLOURS[label]]) if number < _PREVIEWED else None
            return np.bincount(label.ravel(), minlength=len(classes)), shown

        pixels, previews = np.zeros(len(classes), np.int64), []
        for done, (counts, shown) in enumerate(ordered_map(write, range(count), worker_count(workers)), 1):
            pixels += counts
            previews += [] if shown is None else [shown]
            progress("Composing", done, count)
        previews += [np.zeros_like(previews[0])] * (len(previews) % 2)
        sheet = np.vstack([np.hstack(two) for two in zip(previews[::2], previews[1::2], strict=True)])
        _save(folder / PREVIEW_FILE, sheet)
        write_description(folder, Description(classes=list(classes), pixel_size=pixel_size_m))
        seen.save(folder)
    shares = dict(zip(classes, (pixels / pixels.sum()).tolist(), strict=True))
    return Made(kind, {split: n for split, (_, n) in splits.items() if n}, pixel_size_m, shares)


def _save(file: Path, picture: NDArray[np.uint8]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(encoded(picture, "png"))


def _check(out: Path, count: int, size_px: int, hold_out: float, seed: int) -> None:
    for wrong, message in (
        (out.exists(), f"{out} already exists. Choose a new folder with -o."),
        (not 1 + bool(hold_out) <= count <= MOST_PAIRS, f"--count is {count}. Give 2 to {MOST_PAIRS:,}."),
        (not _SIDES_PX[0] <= size_px <= _SIDES_PX[1], f"--size is {size_px}. Give {_SIDES_PX[0]} to {_SIDES_PX[1]}."),
        (not 0 <= hold_out <= 0.5, f"--hold-out is {hold_out:g}. Give a share from 0 to 0.5."),
        (seed < 0, f"--seed is {seed}. Give 0 or more."),
    ):
        if wrong:
            raise SettingError(message)


def _gather(
    sources: Sequence[Path], masks: Path | None, kind: Kind | None, size_m: float | None
) -> tuple[list[Plate], Fingerprints, Kind, float | None]:
    """The plates at one pixel size, and what they looked like at their own."""
    plates, seen, total_px = [], Fingerprints(), 0.0
    for source in sources:
        for found in read_plates(source, masks):
            plate, own_m = found.plate, found.pixel_size_m
            kind = kind or ("forest" if own_m and own_m > COARSEST_FOR_BUILDINGS_M else "buildings")
            if kind == "forest" and plate.earlier is not None:
                raise DatasetError(
                    f"The labels of {source} show change, not where forest stands. Give images with masks of forest; "
                    f"or, for buildings, pixels of at most {COARSEST_FOR_BUILDINGS_M:g} m."
                )
            size_m = size_m or (own_m and float(f"{max(own_m, _BUILDINGS_M):.2g}"))
            scale = own_m / size_m if own_m and size_m and abs(own_m / size_m - 1) > 0.1 else 1
            if (total_px := total_px + plate.objects.size * scale**2) > _MOST_SOURCE_PX:
                raise DatasetError(f"The sources come to over {_MOST_SOURCE_PX:,} pixels. Give synth a part of them.")
            dates = [date for date in (plate.image, plate.earlier) if date is not None]
            seen |= Fingerprints.of_pictures(date.transpose(2, 0, 1) for date in dates)
            plates.append(plate if scale == 1 else _scaled(plate, scale))
    if kind is None or not any(plate.objects.any() for plate in plates):
        raise DatasetError(
            f"Nothing is marked in {', '.join(map(str, sources))}. Check that the masks or polygons lie on the images."
        )
    if all(plate.objects.all() for plate in plates):
        raise DatasetError(f"Everything is marked in {', '.join(map(str, sources))}. In the masks, make the rest 0.")
    return plates, seen, kind, size_m


def _scaled(plate: Plate, scale: float) -> Plate:
    size = [max(2, round(side * scale)) for side in plate.objects.shape[::-1]]

    def resized(values: np.ndarray, method: int = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC) -> np.ndarray:
        return cv2.resize(values, size, interpolation=method)

    earlier = None if plate.earlier is None else resized(plate.earlier)
    return Plate(resized(plate.image), resized(plate.objects, cv2.INTER_NEAREST_EXACT), earlier)


def _divided(plates: list[Plate], share: float, seed: int) -> tuple[list[Plate], list[Plate]]:
    """Whole plates where there are enough, and otherwise the two ends of each."""
    if not share or share * len(plates) >= 1:
        order, held = np.random.default_rng(seed).permutation(len(plates)), round(share * len(plates))
        return [plates[index] for index in sorted(order[held:])], [plates[index] for index in sorted(order[:held])]

    def part(plate: Plate, start: float, stop: float) -> Plate:
        rows = slice(int(start * len(plate.objects)), max(2, int(stop * len(plate.objects))))
        earlier = None if plate.earlier is None else plate.earlier[rows]
        return replace(plate, image=plate.image[rows], objects=plate.objects[rows], earlier=earlier)

    return [part(plate, share + 0.03, 1) for plate in plates], [part(plate, 0, share) for plate in plates]
