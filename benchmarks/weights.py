"""Score the shipped weights, as `detect` runs them: python -m benchmarks.weights"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import rasterio

from benchmarks.timing import SHARED
from landshift import detect
from landshift.datasets.synthetic.synth import synth
from landshift.evaluation.evaluate import Bench, evaluate
from landshift.evaluation.metrics import Confusion

Figures = Iterator[tuple[str, float]]

TUNING_CITIES, SCORED_CITIES = ("abudhabi", "bercy", "nantes"), ("hongkong", "rennes", "saclay_e")
DEGRADED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 1.5),
    "hazy": lambda image: 0.6 * image + 0.4 * 220,
    "in autumn colours": lambda image: image * (0.75, 0.95, 1.25),  # blue first
    "2 px off": lambda image: np.pad(image, [(0, 0), (2, 0), *[(0, 0)] * (image.ndim - 2)], "edge")[:, :-2],
}


def buildings(data: Path, scratch: Path, model: str = "buildings") -> Figures:
    levir = Bench(data / "levir", "test")
    found = levir.score(model=model)
    yield from ((f"LEVIR-CD test scenes, {key}", found.scores()[key]) for key in ("f1", "precision", "recall"))
    yield "The same, dates exchanged", levir.score(model=model, swap_dates=True).pooled.f1
    yield "The same, with one look", levir.score(model=model, settings={"second_look": False}).pooled.f1
    yield "egy-bcd", evaluate(data / "egy-bcd", model=model).pooled.f1


def degraded(data: Path, scratch: Path, model: str = "buildings") -> Figures:
    """The labels stay where they are, also when the roofs that they outline move."""
    for name, change in DEGRADED.items():
        for date, word in (("A", "earlier"), ("B", "later")):
            folder = shutil.copytree(data / "levir/test", scratch / f"{name} {date}", copy_function=shutil.copyfile)
            for file in list((folder / date).iterdir()):
                _save(file.with_suffix(".png"), change(cv2.imread(str(file))))
                file.unlink()
            yield f"LEVIR-CD test scenes, the {word} date {name}", evaluate(folder, model=model).pooled.f1


def forest(data: Path, scratch: Path, model: str = "forest") -> Figures:
    tiles = data / "amazon-forest/validation"
    synth([tiles], scratch / "composed", count=60, seed=1)
    (scratch / "composed/train").rename(scratch / "composed/test")
    _paste_clearings(tiles, scratch / "pasted")
    for folder, how in (("composed", "Pairs that synth composed"), ("pasted", "Clearings pasted, and relit,")):
        pairs = Bench(scratch / folder)
        for name in (model, "spectral"):
            yield f"{how} from the validation tiles, {name}", pairs.score(model=name).pooled.f1
    random, worst = np.random.default_rng(0), 0.0
    for file in sorted((tiles / "images").iterdir()):
        image = cv2.imread(str(file))
        for gamma, gain, offset in ((1, 0.8, 15), (1, 1.25, -5), (0.8, 1, 0)):
            copy = 255 * (image / 255) ** gamma * gain * random.uniform(0.93, 1.07, 3)
            dates = (
                _save(scratch / "a.png", image),
                _save(scratch / "b.png", copy + random.normal(offset, 2, copy.shape)),
            )
            summary = detect(*dates, scratch / "result", model=model, overwrite=True).summary
            worst = max(worst, summary.changed_percent)
    yield "The validation tiles against 3 relit, noisy copies each, % changed at worst", worst
    yield "F1 between the map and one with the tiles moved by half", tiles_moved_by_half(data, scratch, model)


def tiles_moved_by_half(data: Path, scratch: Path, model: str = "forest", side_tiles: int = 5) -> float:
    """On a mosaic of pasted clearings, whose own seams lie off the network's tiles of 1,024 px."""
    _paste_clearings(data / "amazon-forest/validation", scratch / "seams")
    masks = []
    for start in (0, 512):
        dates = []
        for date in "AB":
            tiles = [cv2.imread(str(file)) for file in sorted((scratch / "seams" / date).iterdir())]
            mosaic = np.vstack([np.hstack(tiles[row * side_tiles :][:side_tiles]) for row in range(side_tiles)])
            dates.append(_save(scratch / f"{date}.png", mosaic[start + 200 :, start + 200 :]))
        result = detect(*dates, scratch / "moved", model=model, pixel_size=10, overwrite=True)
        with rasterio.open(result.change_path) as change:
            masks.append(change.read(1)[512 - start :, 512 - start :] == 1)
    return Confusion.count(*masks).f1


def fine_tuning(data: Path, scratch: Path, model: str = "buildings") -> Figures:
    from landshift.allocator import keep_everything
    from landshift.training.recipe import Recipe
    from landshift.training.train import train

    for folder, cities in (("three", TUNING_CITIES), ("others", SCORED_CITIES)):
        for city in cities:
            shutil.copytree(
                data / "oscd" / city, scratch / folder / city, ignore=shutil.ignore_patterns("imgs_*", "*.tif")
            )
    keep_everything()
    train(scratch / "three", scratch / "tuned", Recipe().within(minutes=5), init=model)
    others = Bench(scratch / "others")
    for name, source in (("fine-tuned", scratch / "tuned"), ("untouched", model), ("spectral", "spectral")):
        yield f"Three other OSCD cities, {name}", others.score(model=source).pooled.f1


SUITES = {suite.__name__: suite for suite in (buildings, degraded, forest, fine_tuning)}


def _paste_clearings(tiles: Path, out: Path) -> None:
    """Without `synth`: each tile gets the open ground of two others, wherever it has forest itself."""
    files = sorted((tiles / "images").iterdir())
    images = [cv2.imread(str(file)) for file in files]
    forests = [cv2.imread(str(tiles / "masks" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE) > 127 for file in files]
    for number, (image, forest) in enumerate(zip(images, forests, strict=True)):
        for other in (number - 1, number - 2):
            cleared = forest & ~forests[other]
            after = 1.1 * np.where(cleared[..., None], images[other], image) + 4
            for part, picture in (("A", image), ("B", after), ("label", cleared * 255)):
                _save(out / part / f"tile{number}and{other % len(files)}.png", picture)


def _save(file: Path, image: np.ndarray) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(file), np.round(image).clip(0, 255).astype(np.uint8))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    parser.add_argument("--model", help="a bundle, in place of the shipped weights")
    options = parser.parse_args()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    print("| F1, unless it says otherwise | |\n|---|---|")
    for suite in options.suites:
        with tempfile.TemporaryDirectory() as scratch:
            for name, value in SUITES[suite](options.data, Path(scratch), *filter(None, [options.model])):
                print(f"| {name} | {value:.3f} |", flush=True)


if __name__ == "__main__":
    main()
