"""How surely fingerprints and landmarks find reused imagery, and how often they cry wolf.

Usage: python -m benchmarks.leaks DATA
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from landshift.datasets.layout import find_split
from landshift.datasets.leaks import find_leaks, seen_among
from landshift.datasets.traces import Trace, packed_tiles, read_traces


def recut(traces: list[Trace], side: int, offset: int, quality: int) -> list[Trace]:
    """The scenes in crops, saved as JPEG and with their dates exchanged."""
    with tempfile.TemporaryDirectory() as folder:
        for part in ("A", "B", "label"):
            Path(folder, part).mkdir()
        for trace in traces:
            example = trace.example
            for part, file in (("B", example.before), ("A", example.after), ("label", example.label)):
                picture = cv2.imread(str(file))
                for row, col in np.ndindex(*((length - offset) // side for length in picture.shape[:2])):
                    crop = picture[offset + row * side :, offset + col * side :][:side, :side]
                    name = f"{folder}/{part}/{example.name}_{row}_{col}.jpg"
                    cv2.imwrite(name, crop, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return read_traces(find_split(Path(folder)))


def figures(data: Path) -> Iterator[tuple[str, int, int]]:
    training, val, test = (read_traces(find_split(data / "levir", name)) for name in ("train", "val", "test"))
    known, some = packed_tiles(training), training[::3]
    for side, quality in ((1024, 30), (512, 75), (256, 75), (256, 30)):
        crops = recut(some, side, 0, quality)
        yield f"Fingerprints: {side} px tiles, JPEG {quality}", len(seen_among(crops, known)), len(crops)
    yield "Fingerprints: whole scenes, from tiles", len(seen_among(some, packed_tiles(crops))), len(some)
    for quality in (90, 50):
        crops = recut(some, 256, 77, quality)
        found = {leak.first for leak in find_leaks(crops, training)}
        yield f"Splits: 256 px crops off the lattice, JPEG {quality}", len(found), len(crops)
    others = [*val, *test, *(trace for name in ("oscd", "egy-bcd") for trace in read_traces(find_split(data / name)))]
    tiles = recut(others, 256, 0, 75)
    yield "False: tiles of other scenes, by fingerprints", len(seen_among(tiles, known)), len(tiles)
    false = {leak.first for leak in find_leaks(tiles, tiles) if leak.first != leak.second}
    yield "False: those tiles against one another", len(false), len(tiles)


if __name__ == "__main__":
    for title, count, total in figures(Path(sys.argv[1])):
        print(f"{title:56} {count:4} of {total}")
