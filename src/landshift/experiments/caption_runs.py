"""A sentence for every pair of a split, from any source, as a file that `evaluate` and `compare` score."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from landshift.analysis.facts import Facts
from landshift.analysis.variants import variants
from landshift.captions.describe import can_caption
from landshift.captions.prompts import Prompt, check_prompt
from landshift.captions.showing import whole_scene
from landshift.captions.trained import Captioner, open_captioner
from landshift.captions.vision import refine, zero_shot
from landshift.datasets.caption_writing import file_name
from landshift.datasets.example import Example, Split
from landshift.datasets.layout import find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.rule_captions import whole_frame
from landshift.errors import EmptyReplyError
from landshift.evaluation.captions.evaluate import caption_example
from landshift.evaluation.maps import DetectedMaps
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import prepare
from landshift.pipeline.choice import choose
from landshift.pipeline.resources import library_threads, worker_count
from landshift.progress import Progress, silent
from landshift.results.pictures import is_mirrored
from landshift.results.staging import refuse_to_replace_file, write_whole
from landshift.threads import ordered_map

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint


@dataclass(frozen=True)
class Predicted:
    sentences: dict[str, str]
    unused: dict[str, str]
    """By file name, why the language model's sentence is not there."""


def predict_captions(
    dataset: Path,
    out: Path,
    *,
    split: str | None = None,
    data: DataOptions = AS_FOUND,
    model: str | Path = "auto",
    endpoint: "Endpoint | None" = None,
    prompt: Prompt = "refine",
    workers: int = 1,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Predicted:
    """The sources are those of `describe`. No label is read: a refinement is checked against the model's own map."""
    check_prompt(prompt, has_endpoint=endpoint is not None)
    refuse_to_replace_file(out, overwrite=overwrite)
    found = find_dataset(dataset, data)
    files = found.split(split, captioned=found.about.captions is not None)
    captioner = open_captioner(os.fspath(model), device) if prompt == "refine" and can_caption(model) else None
    writer = _Writer(files, DetectedMaps(model, {}, device), captioner, endpoint, prompt)
    predicted = Predicted({}, {})
    with library_threads(1):
        written = ordered_map(writer.write, files.examples, worker_count(workers))
        for done, (example, (sentence, why_unused)) in enumerate(zip(files.examples, written, strict=True), 1):
            predicted.sentences[file_name(example)] = sentence
            if why_unused:
                predicted.unused[file_name(example)] = why_unused
            progress("Describing", done, len(files.examples))
    write_whole(out, json.dumps(predicted.sentences, indent=2, ensure_ascii=False) + "\n")
    return predicted


@dataclass(frozen=True)
class _Writer:
    files: Split
    maps: DetectedMaps
    captioner: Captioner | None
    endpoint: "Endpoint | None"
    prompt: Prompt

    def write(self, example: Example) -> tuple[str, str | None]:
        """The sentence, and why it is not the language model's."""
        with self.files.open(example) as pair:
            if self.endpoint is None:
                return self._draft(example, pair, None), None
            pictures = whole_scene(prepare(pair, least_shift_px=math.inf), example.frame(pair), 1, silent)
            if self.prompt != "refine":
                try:
                    return zero_shot(self.endpoint, pictures, self.prompt), None
                except EmptyReplyError:
                    return "", "its reply was empty"
            facts = self._facts(example, pair)
            refined = refine(self.endpoint, pictures, self._draft(example, pair, facts), facts)
            return refined.sentence, refined.kept_draft_because

    def _draft(self, example: Example, pair: Pair, facts: Facts | None) -> str:
        if self.captioner is None:
            return variants(facts or self._facts(example, pair), example.name)[0]
        return caption_example(self.captioner, example, pair)

    def _facts(self, example: Example, pair: Pair) -> Facts:
        frame, made = whole_frame(example, pair), self.maps.map(example, pair, 1)
        mask = np.zeros(frame.shape, np.uint8)
        for tile in made.tiles:
            if not (part := tile & frame).empty:
                mask[part.within(frame)] = made.read(tile)[0][part.within(tile)]
        names = [made.classes.get(value, "") for value in range(1, max(made.classes, default=0) + 1)]
        finds = choose(pair, self.maps.model, {}).detector.info.finds
        return Facts.of_mask(mask[::-1] if is_mirrored(pair.grid) else mask, names, finds, pair.pixel_size_m)
