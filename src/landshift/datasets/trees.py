"""A subset by what the captions say, as LEVIR-MCI-Trees was made."""

import re
from collections.abc import Sequence
from pathlib import Path

from landshift.datasets.layout import find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.errors import DatasetError, SettingError
from landshift.results.staging import refuse_to_replace_file, write_whole

TREE_WORDS = ("tree", "trees", "wood", "woods", "woodland", "wooded", "forest", "forests", "jungle", "jungles")
"""Forest-Chat's."""


def write_subset(
    dataset: Path,
    out: Path,
    *,
    words: Sequence[str] = TREE_WORDS,
    data: DataOptions = AS_FOUND,
    overwrite: bool = False,
) -> dict[str, tuple[int, int]]:
    """List the pairs of which a caption has one of the words, for --subset. Gives those kept and all, by split."""
    if not words:
        raise SettingError("--words is empty. Give words with commas between them.")
    refuse_to_replace_file(out, overwrite=overwrite)
    # Whole words, or "street" would count as "tree".
    mentions = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b", re.IGNORECASE)
    found, counts = find_dataset(dataset, data), {}
    names: dict[bool, set[str]] = {True: set(), False: set()}
    for split in found.split_names:
        examples = found.split(split, captioned=True).examples
        kept = [any(map(mentions.search, example.captions)) for example in examples]
        for example, is_kept in zip(examples, kept, strict=True):
            names[is_kept].add(example.name)
        counts[split] = sum(kept), len(kept)
    if not names[True]:
        raise DatasetError(
            f"No caption in {dataset} has any of the words {', '.join(words)}. Give others with --words."
        )
    if twins := sorted(names[True] & names[False]):
        raise DatasetError(
            f"Several splits of {dataset} have a pair called {twins[0]}, which a list cannot tell apart. "
            "Give each pair a name of its own."
        )
    write_whole(out, "".join(f"{name}\n" for name in sorted(names[True])))
    return counts
