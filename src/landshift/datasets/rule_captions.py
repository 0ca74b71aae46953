"""Four sentences for each pair of a labelled data set, made from its label."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.facts import Facts
from landshift.analysis.sentence import is_participle
from landshift.analysis.variants import variants
from landshift.datasets.caption_writing import BY_RULE, CaptionFile
from landshift.datasets.example import Example
from landshift.datasets.labels import Label
from landshift.datasets.layout import Dataset, find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.survey import Survey, survey_splits
from landshift.errors import DatasetError
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.progress import Progress, silent
from landshift.results.staging import refuse_to_replace_file

CAPTIONS_FILE = "captions.json"
MAX_MASK_PX = 200_000_000

_NAMES_A_CHANGE = re.compile(r"(?i)change|loss|gain|burn|growth|damage|fire|flood|clear|tion$|ment$")


@dataclass(frozen=True)
class Added:
    file: Path
    pairs: dict[str, int]
    """How many got sentences, by split."""
    example: list[str]
    """Those of one pair."""


def add_rule_captions(
    dataset: Path,
    out: Path | None = None,
    *,
    data: DataOptions = AS_FOUND,
    finds: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Added:
    """Write the data set's captions, with the rule's added, to `out`, or else to its own file."""
    found = find_dataset(dataset, data)
    existing = _own_file(found, out, overwrite)
    target = out or existing or dataset / CAPTIONS_FILE
    refuse_to_replace_file(target, overwrite=overwrite)
    splits = [found.split(name) for name in found.split_names]
    captions, pairs, shown = CaptionFile(existing, splits), dict.fromkeys(found.split_names, 0), list[str]()
    for survey in survey_splits(found, splits, binary=data.binary, progress=progress):
        split = survey.files
        for done, example in enumerate(split.examples, 1):
            facts = label_facts(survey, example, finds)
            if facts.found.observed.px:
                sentences = rule_sentences(facts, example, seed)
                captions.replace(example, split.name, BY_RULE, sentences)
                pairs[split.name] += 1
                shown = sentences if facts.found.changed.px or not shown else shown
            progress(f"Describing {split.name}", done, len(split.examples))
    if not shown:
        raise DatasetError(f"{dataset} has no labelled ground to describe. Add labels, or name them with --label.")
    captions.save(target)
    return Added(target, pairs, shown)


def rule_sentences(facts: Facts, example: Example, seed: int = 0) -> list[str]:
    return variants(facts, f"{seed} {example.name}")


def label_mask(survey: Survey, example: Example) -> NDArray[np.uint8]:
    with survey.files.open(example) as pair, Label(example, survey.files.about.class_field) as label:
        return label.on(pair, survey.coding)(whole_frame(example, pair))


def label_facts(survey: Survey, example: Example, finds: str | None) -> Facts:
    """`finds` is what the labels mark, as it reads after "no". It also names a lone class."""
    names = [
        name if is_participle(name) or _NAMES_A_CHANGE.search(name) else f"{name} change"
        for name in survey.coding.classes[1:]
    ]
    if len(names) == 1 and (finds or not is_participle(names[0])):
        names = [finds := finds or names[0]]
    return Facts.of_mask(label_mask(survey, example), names, finds or "change")


def whole_frame(example: Example, pair: Pair) -> Window:
    """The example's pixels, if they are few enough for its mask to be held at once."""
    frame = example.frame(pair)
    if frame.height * frame.width > MAX_MASK_PX:
        raise DatasetError(
            f"{example.name} has over {MAX_MASK_PX:,} pixels, too many for one caption. "
            "Cut it into blocks with `landshift split`."
        )
    return frame


def _own_file(found: Dataset, out: Path | None, overwrite: bool) -> Path | None:
    if found.about.captions is None:
        return None
    file = found.folder / found.about.captions
    if file.suffix.lower() != ".json":
        if out is None:
            raise DatasetError(f"{file} describes crops, and cannot take whole pairs' captions. Name a file with -o.")
        return None
    if out is None and not overwrite:
        raise DatasetError(
            f"{file} already holds captions, and adding to them alters scores on this data set. Add --overwrite to "
            "add to that file, where only earlier rule-made sentences are replaced; or name a new one with -o."
        )
    return file
