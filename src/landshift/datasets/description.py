"""dataset.toml: what a data set says about itself."""

import tomllib
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from landshift.errors import DatasetError, first_fault

DESCRIPTION_FILE = "dataset.toml"
UNSPLIT = "all"
"""The name of the one split of a data set that has none."""


class ListedPair(BaseModel):
    """Paths are relative to the data set's folder."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    split: str = UNSPLIT
    before: str
    after: str
    label: str | None = None
    unchanged: str | None = None
    labelled_area: str | None = None
    window: tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt] | None = None
    """Row, column, height and width on the pair's grid."""


class Description(BaseModel):
    """Keys that are also flags mean the same, and give way to them."""

    model_config = ConfigDict(extra="forbid")

    classes: list[str] | None = Field(default=None, min_length=2, max_length=255)
    """Names by label value; the first is "no change"."""
    coding: str | None = None
    class_field: str | None = None
    pixel_size: float | None = Field(default=None, gt=0)
    bands: str | None = None
    model_labelled: bool = False
    before: str | None = None
    after: str | None = None
    label: str | None = None
    labelled_area: str | None = None
    captions: str | None = None
    """The file of captions."""
    pairs: list[ListedPair] = []


def read_description(folder: Path) -> Description:
    """Empty where the folder has none."""
    file = folder / DESCRIPTION_FILE
    if not file.is_file():
        return Description()
    try:
        return Description.model_validate(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        raise DatasetError(f"{file} is not TOML ({error}). Correct that line.") from error
    except ValidationError as error:
        raise DatasetError(
            f"{file}: {first_fault(error)}. Its keys are {', '.join(Description.model_fields)}."
        ) from error


def write_description(folder: Path, description: Description, heading: str = "") -> None:
    text = tomli_w.dumps(description.model_dump(exclude_defaults=True))
    (folder / DESCRIPTION_FILE).write_text(heading + text, encoding="utf-8")


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DatasetError(f"{file} cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeError as error:
        raise DatasetError(f"{file} is not text in UTF-8. Save it as that.") from error
