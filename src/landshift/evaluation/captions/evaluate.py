"""Score a captioner, or anyone's sentences, against a split's captions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from landshift.analysis.sentence import counted
from landshift.bundles.bundle import open_bundle
from landshift.captions.describe import can_caption
from landshift.captions.places import caption_windows
from landshift.captions.trained import Captioner, open_captioner
from landshift.datasets.example import Example, Split
from landshift.datasets.layout import find_dataset
from landshift.datasets.listing import bare_name
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.pictures import fit_feed
from landshift.datasets.survey import survey_splits
from landshift.datasets.text_files import read_text
from landshift.errors import DatasetError
from landshift.evaluation.captions.scores import METEOR_VARIANT, CaptionScores, score_by_group
from landshift.evaluation.captions.words import split_words
from landshift.evaluation.seen import SeenCheck
from landshift.extras import require_extra
from landshift.imagery.pair import Pair
from landshift.progress import Progress, silent


@dataclass(frozen=True)
class CaptionEvaluation:
    source: str
    files: Split
    groups: dict[str, CaptionScores]
    """`all`, `changed` and `unchanged` pairs."""
    warnings: list[str]

    def scores(self) -> dict[str, float]:
        return self.groups["all"].scores

    def as_json(self) -> dict[str, Any]:
        return {
            **self.scores(),
            "meteor_variant": METEOR_VARIANT,
            "captions": {name: {"pairs": group.pairs, **group.scores} for name, group in self.groups.items()},
            "model": self.source,
            "split": self.files.name,
            "pairs": len(self.files.examples),
        }


def what_to_score(
    dataset: Path, split: str | None, data: DataOptions, *, model: str | Path, predictions: Path | None = None
) -> tuple[bool, bool]:
    """Whether there are masks, and whether there are sentences, both to score and to score against."""
    if predictions is not None:
        sentences = predictions.suffix.lower() == ".json"
        return not sentences, sentences
    if not can_caption(model):
        return True, False
    try:
        examples = find_dataset(dataset, data).split(split, captioned=True).examples
    except DatasetError:  # it has no captions; any other fault shows when its masks are scored
        return True, False
    return any(example.label for example in examples), True


class CaptionBench:
    """A split's captioned pairs, for scoring any number of sources.

    `check_overlap` can be left off where a `Bench` has already refused what a model was trained on.
    """

    def __init__(
        self,
        dataset: Path,
        split: str | None = None,
        data: DataOptions = AS_FOUND,
        progress: Progress = silent,
        *,
        check_overlap: bool = True,
    ) -> None:
        self._dataset, self._progress = find_dataset(dataset, data), progress
        self.files = self._dataset.split(split, captioned=True)
        seen = SeenCheck(self._dataset, self.files, allow_overlap=data.allow_overlap, progress=progress)
        self._seen = seen if check_overlap else None

    def score(
        self,
        *,
        model: str | Path = "auto",
        predictions: Path | None = None,
        bertscore: str | None = None,
        device: str = "auto",
    ) -> CaptionEvaluation:
        """`predictions`, a JSON object of file name to sentence, take the place of a model."""
        if predictions is None:
            captioner = open_captioner(model, device)
            warnings = self._seen.against_bundle(open_bundle(model)) if self._seen else []
            source, sentences = captioner.card.name, self._written(captioner)
        else:
            source, sentences, warnings = predictions.name, self._stored(predictions), []
        warnings += self._split_warnings
        if empty := sum(not split_words(sentence) for sentence in sentences):
            warnings.append(f"Sentences with no words, which score nothing: {empty:,}.")
        references, similarities = [example.captions for example in self.files.examples], None
        if bertscore is not None:
            similarities = _bertscores(sentences, references, bertscore)
        groups = score_by_group(sentences, references, self._labelled_change, similarities)
        return CaptionEvaluation(source, self.files, groups, warnings)

    def _written(self, captioner: Captioner) -> list[str]:
        sentences = []
        for example in self.files.examples:
            with self.files.open(example) as pair:
                sentences.append(caption_example(captioner, example, pair))
            self._progress("Describing", len(sentences), len(self.files.examples))
        return sentences

    def _stored(self, file: Path) -> list[str]:
        given, names = _read_sentences(file), [example.name for example in self.files.examples]
        if missing := [name for name in names if name not in given]:
            raise DatasetError(
                f"{file} has no sentence for {len(missing)} of the {counted(len(names), 'pair')}, such as "
                f"{missing[0]}. Give each pair's file name a sentence, or choose the pairs with --split or --subset."
            )
        return [given[name] for name in names]

    @cached_property
    def _split_warnings(self) -> list[str]:
        return self._seen.against_training_split() if self._seen else []

    @cached_property
    def _labelled_change(self) -> list[bool]:
        """A pair with no label is taken to have changed."""
        (labels,) = survey_splits(self._dataset, [self.files], progress=self._progress)
        return [bool(row[1:-1].any() or not row[0]) for row in labels.pixels]


def caption_example(captioner: Captioner, example: Example, pair: Pair) -> str:
    pair, feed = fit_feed(example, pair, captioner.card.bands, captioner.card.pixel_size_m)
    return caption_windows(captioner, feed, pair, [example.frame(pair)])[0]


def _bertscores(sentences: Sequence[str], references: Sequence[Sequence[str]], model: str) -> list[float]:
    require_extra("torch", "--bertscore")
    from landshift.evaluation.captions.bertscore import bertscores

    return bertscores(sentences, references, model)


def _read_sentences(file: Path) -> dict[str, str]:
    """By the pair's name, so with or without folders and an extension."""

    def by_pair(entries: list[tuple[str, Any]]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for name, sentence in entries:
            if named.setdefault(bare_name(name), sentence) != sentence:
                raise DatasetError(f"{file} has two sentences for {bare_name(name)}. Keep one, of the split to score.")
        return named

    try:
        return TypeAdapter(dict[str, str]).validate_python(json.loads(read_text(file), object_pairs_hook=by_pair))
    except ValidationError as error:
        where = error.errors()[0]["loc"]
        cause = f"{where[0]} is not given a sentence" if where else "it is not an object"
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON: {error}"
    raise DatasetError(f'{file} cannot be scored ({cause}). Give it the form {{"pair_1.png": "a road appears"}}.')
