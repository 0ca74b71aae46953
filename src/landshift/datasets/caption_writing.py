"""Adding sentences to a file in LEVIR-MCI's form, without disturbing what it holds."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from landshift.datasets import listing
from landshift.datasets.example import Example, Split
from landshift.datasets.text_files import read_text
from landshift.results.staging import write_whole

BY_RULE = "rule"
"""The `source` of a sentence that was made from the label."""
TYPED = "typed"
"""That of one written on the captioning page."""


def file_name(example: Example) -> str:
    """What files of captions and of predictions call an example."""
    return example.before.name if example.before.stem == example.name else example.name


class CaptionFile:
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
