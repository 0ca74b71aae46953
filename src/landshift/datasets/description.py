"""dataset.toml: what a data set says about itself."""

from pathlib import Path

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, field_validator

from landshift.datasets.coding import means_no_change
from landshift.datasets.text_files import read_toml, validated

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

    @field_validator("classes")
    @classmethod
    def _no_change_first(cls, classes: list[str] | None) -> list[str] | None:
        if classes and not means_no_change(classes[0]):
            raise ValueError(f'the first is that of the value 0, and must be "no change", not "{classes[0]}"')
        return classes


def read_description(folder: Path) -> Description:
    """Empty where the folder has none."""
    file = folder / DESCRIPTION_FILE
    if not file.is_file():
        return Description()
    return validated(Description, read_toml(file), str(file), f"Its keys are {', '.join(Description.model_fields)}.")


def write_description(folder: Path, description: Description, heading: str = "") -> None:
    text = tomli_w.dumps(description.model_dump(exclude_defaults=True))
    (folder / DESCRIPTION_FILE).write_text(heading + text, encoding="utf-8")
