"""Label images, coded 0/1 or 0/255. The coding is decided once for a whole split."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.datasets.layout import Split
from landshift.errors import DatasetError
from landshift.imagery.raster import read_array

_WAY_OUT = "Save every label with 0 for no change, and either 1 or 255 for change."


def find_change_value(split: Split) -> int:
    """1 or 255. Greys from JPEG or resizing are allowed beside 255."""
    peaks: dict[Path, float] = {}
    for example in split.examples:
        values = np.unique(_grey(example.label))
        two_kinds = values[-2:].tolist() == [1, 255]  # 255 then means "ignore"
        if two_kinds or not (values[0] >= 0 and values[-1] <= 255):
            raise _unknown_coding(example.label)
        peaks[example.label] = float(values[-1])
    brightest = max(peaks, key=peaks.__getitem__)
    if peaks[brightest] == 0:
        raise DatasetError(
            f"Every label in {split.folder / 'label'} is empty, so there is no change to learn or to score. {_WAY_OUT}"
        )
    if peaks[brightest] == 1:
        return 1
    if peaks[brightest] < 128:
        raise _unknown_coding(brightest)
    if ones := [file for file, peak in peaks.items() if peak == 1]:
        raise DatasetError(f"{ones[0]} marks change with 1, but {brightest.name} with 255. {_WAY_OUT}")
    return 255


def read_label(file: Path, change_value: int, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Where there is change, as (row, col). `shape` is that of its pair."""
    label = _grey(file)
    if label.shape != shape:
        raise DatasetError(
            f"{file} is {label.shape[1]} × {label.shape[0]} pixels, but its images give {shape[1]} × {shape[0]}. "
            "Put the two dates and the label on one grid."
        )
    return label > change_value / 2


def _grey(file: Path) -> NDArray[Any]:
    bands = read_array(file)
    # A second or fourth band is transparency.
    return bands[:3].max(axis=0) if len(bands) >= 3 else bands[0]


def _unknown_coding(file: Path) -> DatasetError:
    values = [f"{value:g}" for value in np.unique(_grey(file))]
    listed = ", ".join(values if len(values) <= 6 else [*values[:3], "…", values[-1]])
    return DatasetError(f"{file} has the values {listed}, which is no coding that landshift knows. {_WAY_OUT}")
