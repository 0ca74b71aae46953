"""`inspect` on a data set: what was understood of it, and how its change and its captions are spread."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.datasets.layout import Dataset
from landshift.datasets.loading import LoadedSplit
from landshift.datasets.survey import Survey, survey_splits
from landshift.progress import Progress, silent

SHARE_BINS = ("none", "up to 1%", "1–2%", "2–5%", "5–10%", "10–20%", "20–50%", "over 50%")
_SHARE_EDGES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_COMMONEST_WORDS = 20


@dataclass(frozen=True)
class CaptionFacts:
    pairs: int
    """Or crops, where it is those that have captions."""
    lengths: Counter[int]
    """Sentences by their count of words."""
    words: Counter[str]

    @property
    def mean_length(self) -> float:
        return self.words.total() / self.lengths.total()

    @property
    def commonest(self) -> dict[str, int]:
        return dict(self.words.most_common(_COMMONEST_WORDS))

    def as_json(self) -> dict[str, Any]:
        return {
            "pairs": self.pairs,
            "sentences": self.lengths.total(),
            "mean_length": self.mean_length,
            "lengths": dict(sorted(self.lengths.items())),
            "vocabulary": len(self.words),
            "commonest_words": self.commonest,
        }


@dataclass(frozen=True)
class DatasetFacts:
    surveys: list[Survey]
    bands: tuple[str, ...]
    pixel_size_m: float | None
    """Both are of the first pair."""
    captions: CaptionFacts | None

    @property
    def warnings(self) -> list[str]:
        empty = (survey for survey in self.surveys if survey.keys and not survey.pixels[:, 1:-1].any())
        return [
            f"Every label in {survey.files} is empty, so there is no change to learn or to score." for survey in empty
        ]

    def as_json(self) -> dict[str, Any]:
        splits = {
            survey.files.name: {
                **survey.as_json(),
                "pairs_by_change": dict(zip(SHARE_BINS, pairs_by_change(survey).tolist(), strict=True)),
            }
            for survey in self.surveys
        }
        return {
            "dataset": str(self.surveys[0].files.dataset),
            "bands": self.bands,
            "pixel_size_m": self.pixel_size_m,
            "classes": self.surveys[0].coding.classes,
            "splits": splits,
            "captions": self.captions and self.captions.as_json(),
            "warnings": self.warnings,
        }


def inspect_dataset(dataset: Dataset, *, binary: bool = False, progress: Progress = silent) -> DatasetFacts:
    surveys = survey_splits(dataset, dataset.splits(), binary=binary, progress=progress)
    first = LoadedSplit.of(surveys[0])
    described = [example for split in dataset.splits(captioned=True) for example in split.examples]
    sentences = [re.findall(r"[\w'-]+", caption.lower()) for example in described for caption in example.captions]
    words = Counter(word for sentence in sentences for word in sentence)
    captions = CaptionFacts(len(described), Counter(map(len, sentences)), words) if sentences else None
    return DatasetFacts(surveys, first.bands, first.pixel_size_m, captions)


def pairs_by_change(survey: Survey) -> NDArray[np.int64]:
    """How many labelled pairs fall in each of `SHARE_BINS`."""
    pixels = survey.pixels[survey.pixels[:, :-1].any(axis=1), :-1]
    shares = pixels[:, 1:].sum(axis=1) / pixels.sum(axis=1)
    return np.bincount(np.searchsorted(_SHARE_EDGES, shares), minlength=len(SHARE_BINS))
