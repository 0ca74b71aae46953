"""Maps that something else made: a folder of masks named after the pairs."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from landshift.datasets import listing
from landshift.datasets.coding import Coding, Key
from landshift.datasets.example import Example
from landshift.datasets.inference import decide_coding
from landshift.datasets.labels import Label
from landshift.datasets.layout import WHOLE_AREA
from landshift.datasets.survey import PIECE_PX, Survey
from landshift.errors import DatasetError
from landshift.evaluation.maps import PairMap
from landshift.imagery.pair import Pair


class StoredMaps:
    protocol = "the masks as given"

    def __init__(self, path: Path, labels: Survey) -> None:
        self._name = path.resolve().name
        self._files = _match(path, labels.files.examples)
        counts: dict[Path, Counter[Key]] = {}
        for example in labels.files.examples:
            with self._label(example) as mask:
                counts[self._files[example.name]] = mask.count()
        self._coding = _coding(counts, labels.coding)

    def map(self, example: Example, pair: Pair, workers: int) -> PairMap:
        with self._label(example) as mask:
            read = mask.on(pair, self._coding)
        classes = dict(enumerate(self._coding.classes[1:], 1))
        return PairMap(self._name, classes, example.frame(pair).tiles(PIECE_PX), lambda tile: (read(tile), None))

    def _label(self, example: Example) -> Label:
        return Label(replace(example, label=self._files[example.name], unchanged=None, labelled_area=WHOLE_AREA))


def _match(path: Path, examples: tuple[Example, ...]) -> dict[str, Path]:
    if not path.exists():
        raise DatasetError(f"{path} does not exist. Give a folder of masks that are named after the pairs.")
    if not path.is_dir() or listing.is_result(path):
        if len({example.before for example in examples}) > 1:
            raise DatasetError(
                f"{path} is one map, and there are {len(examples)} pairs. Give a folder with one for each."
            )
        return {example.name: path for example in examples}
    files = listing.files_by_name(path, (*listing.RASTER_SUFFIXES, *listing.POLYGON_SUFFIXES))
    # A block is scored against the mask of its whole pair.
    matched = {
        example.name: files.get(example.name)
        or files.get(re.sub(r"_\d+_\d+$", "", example.name) if example.window else "")
        for example in examples
    }
    if missing := [name for name, file in matched.items() if file is None]:
        raise DatasetError(
            f"{path} has no mask for {len(missing)} of the {len(examples)} pairs, such as {missing[0]}. "
            "Name each mask after its pair, or choose the pairs with --split or --subset."
        )
    return {name: file for name, file in matched.items() if file}


def _coding(counts: dict[Path, Counter[Key]], labels: Coding) -> Coding:
    """Masks with several values may be coded as the labels are, or by the positions of their classes."""
    keys = {key for found in counts.values() for key in found}
    several = len(labels.classes) > 2 and len(keys - {0}) > 1
    if (several or 0 not in keys) and keys <= labels.table.keys():
        return labels
    by_position = several and keys <= {*range(len(labels.classes)), 255}
    return decide_coding(counts, labels.classes if by_position else None)
