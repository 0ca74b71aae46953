"""Accuracy and speed of `anychange`: python -m benchmarks.anychange [SUITE...]"""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import rasterio

import landshift
from benchmarks.arrays import read_array
from benchmarks.timing import SHARED, timed, unit_seconds, with_places
from landshift.evaluation.evaluate import evaluate
from landshift.evaluation.metrics import Confusion

Figures = Iterator[tuple[str, float]]

OFFICIAL_U = 650
HELD_OUT_CITIES = ("abudhabi", "bordeaux", "paris", "rennes", "rio", "saclay_e")
FAITHFUL = {"mode": "faithful"}


class Bench:
    """Each public method yields named figures. Those that begin with `speed` start from an empty cache."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.data, self.scratch = options, options.data, scratch

    def parity(self, precision: str = "auto") -> Figures:
        against_official, against_labels = Confusion(), Confusion()
        for file in sorted(self.options.parity.glob("*.png")):
            *dates, label = self._crop(file.stem)
            found = self._map(*dates, set=FAITHFUL | {"precision": precision})
            against_official += Confusion.count(found, read_array(file)[0] > 0)
            against_labels += Confusion.count(found, read_array(label)[0] > 0)
        yield f"Faithful, precision {precision}: IoU with the official masks", against_official.scores()["iou"]
        yield "Its F1 against the labels", against_labels.f1

    def parity_float32(self) -> Figures:
        return self.parity("float32")

    def levir(self) -> Figures:
        yield from self._beside_spectral("LEVIR-CD test scenes", self.data / "levir")

    def clicks(self) -> Figures:
        """Three pixels of each scene's label, drawn evenly, on the later date. A refusal counts as an empty map."""
        scores, refused = [], 0
        for seed in range(3):
            pooled = Confusion()
            for *dates, label in self._scenes():
                truth = read_array(label)[0] > 0
                try:
                    found = self._map(*dates, point=_clicks(truth, seed)) if truth.any() else truth
                except landshift.LandshiftError:
                    found, refused = np.zeros_like(truth), refused + 1
                pooled += Confusion.count(found, truth)
            scores.append(pooled.f1)
            yield f"LEVIR-CD test scenes with three clicks, seed {seed}, F1", pooled.f1
        yield "Their mean", statistics.mean(scores)
        yield "Queries refused", refused

    def elsewhere(self) -> Figures:
        yield from self._beside_spectral("EGY-BCD", self.data / "egy-bcd")
        for model in ("anychange", "spectral"):
            pooled = Confusion()
            for city in (self.data / "oscd" / name for name in HELD_OUT_CITIES):
                found = self._map(city / "pair/img1.png", city / "pair/img2.png", model=model, pixel_size=10)
                pooled += Confusion.count(found, read_array(city / "cm/cm.png")[0] >= 128)
            yield f"OSCD, six held-out cities in RGB, F1 of {model}", pooled.f1

    def relit(self) -> Figures:
        scenes = [
            self._scenes()[0][1],
            *(min(self.data.glob(files)) for files in ("banepa/oam/*.tif", "amazon-forest/validation/images/*")),
        ]
        random, shares = np.random.default_rng(0), []
        for scene in scenes:
            values = read_array(scene)[:3, :256, :256].transpose(1, 2, 0)
            for gamma, gain, offset, blur in ((1, 0.7, 15, 0), (1, 1.3, -5, 0), (0.7, 1, 0, 0.7)):
                copy = 255 * (values / 255) ** gamma * gain * random.uniform(0.9, 1.1, 3)
                copy = (cv2.GaussianBlur(copy, (0, 0), blur) if blur else copy) + random.normal(offset, 3, copy.shape)
                files = self.scratch / "clean.png", self.scratch / f"relit.{'jpg' if blur else 'png'}"
                for file, date in zip(files, (values, copy), strict=True):
                    cv2.imwrite(str(file), date.clip(0, 255).astype(np.uint8)[..., ::-1])
                shares.append(100 * self._map(*files).mean())
        yield f"Relit, noisy or blurred copies, % changed (worst of {len(shares)})", max(shares)

    def speed_faithful(self) -> Figures:
        crops = [file.stem for file in sorted(self.options.parity.glob("*.png"))]
        with self._empty_cache():
            seconds, peak, _ = self._command("detect", *self._crop(crops[0])[:2], "--set", "mode=faithful")
            yield from self._per_pair("Faithful, the whole command", seconds)
            yield "Its peak GB", peak
            self._map(*self._crop(crops[1])[:2], set=FAITHFUL)
            yield from self._per_pair("Faithful, once loaded", self._seconds(*self._crop(crops[2])[:2], set=FAITHFUL))

    def speed_default(self) -> Figures:
        *dates, label = self._scenes()[0]
        with self._empty_cache():
            seconds, peak, _ = self._command("detect", *dates)
            yield from self._per_pair("Default mode on 1,024², the whole command, per 256 px", seconds / 16)
            yield "Its peak GB", peak
            points = [_clicks(read_array(label)[0] > 0, seed) for seed in range(6)]
            again = statistics.median(self._seconds(*dates, point=point) for point in points)
            yield "A further query, in Python, U", again / self._unit
            flags = [f"--point={x},{y}" for x, y in points[0]]
            yield "The same as a whole command, U", self._command("detect", *dates, *flags)[0] / self._unit

    def speed_tune(self) -> Figures:
        (subset := self.scratch / "subset.txt").write_text(min(self.data.glob("levir/val/A/*")).name)
        flags = [self.data / "levir", "--split", "val", "--subset", subset]
        with self._empty_cache():
            once = self._command("evaluate", *flags)[0]
        with self._empty_cache():
            yield "20 trials of tune, in runs of evaluate", self._command("tune", *flags, "--trials", 20)[0] / once

    def _beside_spectral(self, name: str, dataset: Path) -> Figures:
        for model in ("anychange", "spectral"):
            scores = evaluate(dataset, model=model).scores()
            yield from ((f"{name}, {key} of {model}", scores[key]) for key in ("f1", "precision", "recall"))

    def _scenes(self) -> list[tuple[Path, ...]]:
        parts = (sorted(self.data.glob(f"levir/test/{part}/*")) for part in ("A", "B", "label"))
        return list(zip(*parts, strict=True))

    def _crop(self, name: str) -> list[Path]:
        scene, row, col = name.split("-")
        files = [self.scratch / f"{part}.png" for part in ("A", "B", "label")]
        for source, file in zip(next(one for one in self._scenes() if one[0].stem == scene), files, strict=True):
            cv2.imwrite(str(file), cv2.imread(str(source))[int(row) :, int(col) :][:256, :256])
        return files

    def _map(self, before: Path, after: Path, model: str = "anychange", **keywords) -> np.ndarray:
        result = landshift.detect(before, after, self.scratch / "result", model=model, overwrite=True, **keywords)
        change = read_array(result.change_path)[0]
        return (change > 0) & (change < 255)

    def _seconds(self, *dates: Path, **keywords) -> float:
        start = time.perf_counter()
        self._map(*dates, **keywords)
        return time.perf_counter() - start

    def _command(self, name: str, *arguments) -> tuple[float, float, bytes]:
        return timed([name, *arguments, "--model", "anychange", "-o", self.scratch / name, "--overwrite"])

    def _per_pair(self, name: str, seconds: float) -> Figures:
        yield f"{name}, U", seconds / self._unit
        yield "Times as fast as the official code", OFFICIAL_U / (seconds / self._unit)

    @contextmanager
    def _empty_cache(self) -> Iterator[None]:
        self._unit = unit_seconds(self.options)
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, LANDSHIFT_CACHE_DIR=folder):
            yield


# A child's peak memory starts from its parent's, so commands are timed before SAM is loaded here.
_FIRST = ["speed_default", "speed_tune", "speed_faithful"]
SUITES = [*_FIRST, *(name for name in vars(Bench) if not name.startswith(("_", "speed")))]


def _clicks(truth: np.ndarray, seed: int) -> list[tuple[float, float]]:
    return [(col + 0.5, row + 0.5) for row, col in np.random.default_rng(seed).choice(np.argwhere(truth), 3).tolist()]


def main() -> None:
    parser = with_places(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--parity", type=Path, default=SHARED / "parity/anychange", help="the official code's masks")
    parser.set_defaults(runs=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    print("| Figure | Value |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for suite in options.suites:
            for name, value in getattr(Bench(options, Path(scratch)), suite)():
                print(f"| {name} | {value:.3f} |", flush=True)


if __name__ == "__main__":
    main()
