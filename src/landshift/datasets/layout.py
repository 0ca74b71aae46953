"""The LEVIR-CD layout: {split}/A, {split}/B and {split}/label, with files paired by name."""

from dataclasses import dataclass
from pathlib import Path

from landshift.errors import DatasetError

_FOLDERS = ("A", "B", "label")
_SUFFIXES = {".bmp", ".img", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".vrt", ".webp"}
_LAYOUT = "A data set has the folders train, val and test, each with A (before), B (after) and label."


@dataclass(frozen=True)
class Example:
    before: Path
    after: Path
    label: Path


@dataclass(frozen=True)
class Split:
    folder: Path
    examples: tuple[Example, ...]


def find_split(dataset: Path, name: str) -> Split:
    """Files of one name are an example, whatever their extensions."""
    if not dataset.is_dir():
        raise DatasetError(f"{dataset} is not a folder. {_LAYOUT}")
    folder = dataset / name
    if not folder.is_dir():
        others = sorted(path.parent.name for path in dataset.glob("*/label"))
        raise DatasetError(f"{dataset} has no split called {name!r} (it has {', '.join(others) or 'none'}). {_LAYOUT}")
    images = [_images_by_name(folder / part) for part in _FOLDERS]
    stems = sorted({stem for found in images for stem in found})
    if not stems:
        raise DatasetError(f"{folder} holds no images. {_LAYOUT}")
    for part, found in zip(_FOLDERS, images, strict=True):
        if missing := [stem for stem in stems if stem not in found]:
            unpaired = next(others[missing[0]] for others in images if missing[0] in others)
            more = f", nor have {len(missing) - 1} more" if len(missing) > 1 else ""
            raise DatasetError(
                f"{unpaired} has no file of the same name in {folder / part}{more}. "
                "Add what is missing, or remove the unpaired files."
            )
    return Split(folder, tuple(Example(*(found[stem] for found in images)) for stem in stems))


def _images_by_name(folder: Path) -> dict[str, Path]:
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        raise DatasetError(f"{folder} cannot be read ({error.strerror}). {_LAYOUT}") from error
    images: dict[str, Path] = {}
    for file in files:
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith("."):
            if file.stem in images:
                raise DatasetError(f"{images[file.stem]} and {file.name} have the same name. Remove one of them.")
            images[file.stem] = file
    return images
