"""Adding sentences to a file of captions, without disturbing what it holds."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from landshift.datasets import listing
from landshift.datasets.caption_files import CROP_PX, crop_of
from landshift.datasets.example import Example, Split
from landshift.datasets.text_files import read_text
from landshift.errors import DatasetError
from landshift.results.staging import write_whole

BY_RULE = "rule"
"""The `source` of a sentence that was made from the label."""
TYPED = "typed"
"""That of one written on the captioning page."""


def file_name(example: Example) -> str:
    """What files of captions and of predictions call an example."""
    return example.before.name if example.before.stem == example.name else example.name


class CaptionFile:
    """In LEVIR-MCI's form."""

    def __init__(self, existing: Path | None, splits: Sequence[Split]) -> None:
        """`existing` is the file that `splits` were read with."""
        self._uses = Counter(example.name for split in splits for example in split.examples)
        self._content: dict[str, Any] = json.loads(read_text(existing)) if existing else {"images": []}
        self._by_name: dict[str, list[dict[str, Any]]] = {}
        for entry in self._content["images"]:
            self._by_name.setdefault(listing.bare_name(entry["filename"]), []).append(entry)

    def replace(self, example: Example, split: str, source: str, sentences: Sequence[str]) -> None:
        """Put these in place of the example's earlier sentences from that source."""
        if (entry := self._entry(example, split)) is None:
            entry = {"filename": file_name(example), "filepath": split, "split": split, "sentences": []}
            self._content["images"].append(entry)
            self._by_name.setdefault(example.name, []).append(entry)
        entry["sentences"] = [
            *(sentence for sentence in entry["sentences"] if sentence.get("source") != source),
            *({"raw": f" {text} .", "tokens": text.split(), "source": source} for text in sentences),
        ]

    def sentences(self, example: Example, split: str) -> list[tuple[str, str | None]]:
        """Each with its source, which a published data set's do not have."""
        entry = self._entry(example, split) or {"sentences": []}
        return [
            (" ".join(one.get("tokens", [])) or one.get("raw", "").strip(" ."), one.get("source"))
            for one in entry["sentences"]
        ]

    def save(self, file: Path) -> None:
        write_whole(file, json.dumps(self._content))

    def _entry(self, example: Example, split: str) -> dict[str, Any] | None:
        named = self._by_name.get(example.name, [])
        for entry in named:
            # A pair keeps its entry when the data set is split anew.
            only = len(named) == self._uses[example.name] == 1
            if only or listing.split_name(entry.get("split") or entry.get("filepath", "")) == split:
                return entry
        return None


class CropCaptionFile:
    """A line for each crop of a scene. Its `sources`, where it has them, go with its `captions` one by one."""

    def __init__(self, existing: Path | None) -> None:
        lines = read_text(existing).split("\n") if existing else []
        self._lines: list[dict[str, Any]] = [json.loads(line) for line in lines if line.strip()]
        self._by_name = {"{scene}_{row}_{col}".format_map(line): line for line in self._lines}

    def replace(self, example: Example, split: str, source: str, sentences: Sequence[str]) -> None:
        assert example.window is not None
        kept = [one for one in self.sentences(example, split) if one[1] != source]
        if example.name not in self._by_name:
            line = {"scene": example.before.stem, "split": split, "row": example.window.row, "col": example.window.col}
            self._lines.append(self._by_name.setdefault(example.name, line))
        every = [*kept, *((text, source) for text in sentences)]
        self._by_name[example.name] |= {"captions": [one[0] for one in every], "sources": [one[1] for one in every]}

    def sentences(self, example: Example, split: str) -> list[tuple[str, str | None]]:
        line = self._by_name.get(example.name, {})
        return list(zip(line.get("captions", []), chain(line.get("sources", []), repeat(None)), strict=False))

    def save(self, file: Path) -> None:
        write_whole(file, "".join(json.dumps(line) + "\n" for line in self._lines))


def crops_to_caption(splits: Sequence[Split]) -> list[tuple[Split, Example]]:
    """Every whole crop on the lattice of each scene."""
    crops, scenes = [], dict[str, Path]()
    for split in splits:
        for example in split.examples:
            if (twin := scenes.setdefault(example.before.stem, example.before)) != example.before:
                raise DatasetError(f"Captions of crops cannot tell {twin} from {example.before}. Rename one pair.")
            with split.open(example) as pair:
                frame, windows = example.frame(pair), pair.grid.window.tiles(CROP_PX)
            crops += [(split, crop_of(example, one)) for one in windows if (one & frame).shape == (CROP_PX, CROP_PX)]
    if not crops:
        raise DatasetError(f"No pair in {splits[0].dataset} holds a crop of {CROP_PX} px. Move its captions away.")
    return crops
