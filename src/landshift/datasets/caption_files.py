"""The sentences that come with a data set: LEVIR-CC's JSON, or lines that each describe a crop of a scene."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt, ValidationError

from landshift.datasets import listing
from landshift.datasets.example import Example
from landshift.datasets.text_files import read_text
from landshift.errors import DatasetError, first_fault
from landshift.imagery.grid import Window

CROP_PX = 256


class _Sentence(BaseModel):
    raw: str = ""
    tokens: list[str] = []


class _Described(BaseModel):
    filename: str
    filepath: str = ""
    split: str = ""
    sentences: list[_Sentence]


class _CaptionFile(BaseModel):
    images: list[_Described]


class _Crop(BaseModel):
    scene: str
    row: NonNegativeInt
    col: NonNegativeInt
    captions: list[str]


def find_caption_file(folder: Path) -> Path | None:
    files = (entry for entry in listing.entries(folder) if entry.suffix.lower() in (".json", ".jsonl"))
    return next((file for file in files if file.stem.lower().endswith("captions")), None)


def with_captions(examples: Sequence[Example], file: Path, split: str, *, cut: bool) -> list[Example]:
    """Captions of crops are given only with `cut`, which makes an example of each crop."""
    try:
        if file.suffix.lower() == ".json":
            return _described(examples, split, _CaptionFile.model_validate_json(read_text(file)).images)
        if not cut:
            return list(examples)
        return _cropped(
            examples, [_Crop.model_validate_json(line) for line in read_text(file).split("\n") if line.strip()]
        )
    except ValidationError as error:
        raise DatasetError(
            f"{file} is not a file of captions ({first_fault(error)}). "
            "Give it the form of LevirCCcaptions.json, or remove it."
        ) from error


def crop_of(example: Example, window: Window) -> Example:
    return replace(example, name=f"{example.before.stem}_{window.row}_{window.col}", window=window)


def _described(examples: Sequence[Example], split: str, images: list[_Described]) -> list[Example]:
    by_name: dict[str, list[_Described]] = {}
    for image in images:
        by_name.setdefault(listing.bare_name(image.filename), []).append(image)

    def named(name: str, example: Example) -> list[_Described]:
        found = by_name.get(name, [])
        if len(found) < 2:
            return found
        # A name may come up in several splits, and the split or the folder then tells them apart.
        of_split = [image for image in found if listing.split_name(image.split or image.filepath) == split]
        return of_split or [image for image in found if image.filepath == example.before.parent.parent.name]

    def captions(example: Example) -> tuple[str, ...]:
        found = [image for name in dict.fromkeys([example.before.stem, example.name]) for image in named(name, example)]
        return tuple(" ".join(one.tokens) or one.raw.strip(" .") for image in found for one in image.sentences)

    return [replace(example, captions=captions(example)) for example in examples]


def _cropped(examples: Sequence[Example], crops: list[_Crop]) -> list[Example]:
    by_scene: dict[str, list[Example]] = {}
    for example in examples:
        by_scene.setdefault(example.before.stem, []).append(example)
    return [
        replace(crop_of(example, window), captions=tuple(crop.captions))
        for crop in crops
        for window in [Window(crop.row, crop.col, CROP_PX, CROP_PX)]
        for example in by_scene.get(crop.scene, [])
        if window & (example.window or window) == window
    ]
