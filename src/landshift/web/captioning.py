"""Going through a data set, to give each pair one typed sentence and the rule's four."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from landshift.agent.workspace import Workspace
from landshift.analysis.classes import PALETTE
from landshift.datasets.caption_writing import BY_RULE, TYPED, CaptionFile, CropCaptionFile, crops_to_caption
from landshift.datasets.description import read_description
from landshift.datasets.example import Example, Split
from landshift.datasets.layout import find_dataset
from landshift.datasets.rule_captions import CAPTIONS_FILE, label_facts, label_mask, rule_sentences
from landshift.datasets.scene import UNLABELLED
from landshift.datasets.survey import survey_splits
from landshift.errors import DatasetError, LandshiftError, SettingError
from landshift.evaluation.captions.words import split_words
from landshift.evaluation.error_maps import COLOURS, date_pictures
from landshift.results.pictures import data_url

LONGEST_SENTENCE = 500
_PICTURE_PX = 1024
_LABELS_FOR_THE_CODING = 200

Sentences = list[tuple[str, str | None]]
"""Each with its source."""

# Tabs may caption one data set together, so each save starts from what is in the file.
_saving = threading.Lock()


@dataclass(frozen=True)
class Sheet:
    """One pair, as it is shown."""

    position: int
    name: str
    split: str
    pictures: list[str]
    """Before, after and the mask, as data URLs. Empty if the pair cannot be read."""
    legend: dict[str, str]
    sentences: Sentences
    problem: str | None = None

    @property
    def typed(self) -> str:
        return next((text for text, source in reversed(self.sentences) if source == TYPED), "")


class Captioning:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace, folder = workspace, workspace.tree(name)
        own = read_description(folder)
        for named in filter(None, (own.before, own.after, own.label, own.captions)):
            workspace.path(folder / named)
        with workspace.confined():
            dataset = find_dataset(folder)
            self.file = workspace.path(folder / (dataset.about.captions or CAPTIONS_FILE))
            self._of_crops = self.file.suffix.lower() != ".json"
            self._splits = dataset.splits()
            self.pairs: list[tuple[Split, Example]] = [(split, one) for split in self._splits for one in split.examples]
            sample = tuple(one for _, one in self.pairs[:: len(self.pairs) // _LABELS_FOR_THE_CODING + 1])
            self._survey = survey_splits(dataset, [replace(self._splits[0], examples=sample)])[0]
            if self._of_crops:
                self.pairs = crops_to_caption(self._splits)
        self.name, self.finds, self.skip_done = folder.name, "", True
        self.last_saved: tuple[str, Sentences] | None = None
        self._stamp: tuple[int, int] | None = None
        self._captions = self._read(None)
        self.done: set[int] = set()
        self.sheet = self.turn_to(self.following(-1) or 0)

    def following(self, position: int) -> int | None:
        """The next pair to caption, going round to any that were passed over."""
        self._refresh()
        later = [*range(position + 1, len(self.pairs)), *range(position if self.skip_done else 0)]
        return next((one for one in later if not (self.skip_done and one in self.done)), None)

    def turn_to(self, position: int) -> Sheet:
        self._refresh()
        split, example = self.pairs[position]
        sheet = Sheet(position, example.name, split.name, [], {}, self._captions.sentences(example, split.name))
        try:
            with self._workspace.confined():
                dates = [data_url(date[..., ::-1], "png") for date in date_pictures(split, example, _PICTURE_PX)]
                mask, legend = self._mask(example)
            self.sheet = replace(sheet, pictures=[*dates, mask], legend=legend)
        except LandshiftError as error:
            self.sheet = replace(sheet, problem=str(error))
        return self.sheet

    def save(self, text: str) -> None:
        """Write the shown pair's entry, and turn to the next."""
        if len(text) > LONGEST_SENTENCE or not (sentence := " ".join(split_words(text))):
            raise SettingError(f"Write one sentence, of up to {LONGEST_SENTENCE} letters.")
        sheet = self.sheet
        split, example = self.pairs[sheet.position]
        with self._workspace.confined():
            facts = label_facts(self._survey, example, self.finds.strip().lower() or None)
        with _saving:
            self._stamp = None
            self._refresh()
            stored = self._captions.sentences(example, split.name)
            # What another tab typed for this pair meanwhile is kept.
            others = [one for one, source in stored if source == TYPED and one not in (sheet.typed, sentence)]
            self._stamp = None  # should the write fail, what is held here is no longer the file's
            self._captions.replace(example, split.name, TYPED, [*others, sentence])
            if facts.found.observed.px:
                self._captions.replace(example, split.name, BY_RULE, rule_sentences(facts, example))
            self._captions.save(self._workspace.path(self.file))
        self.last_saved = example.name, self._captions.sentences(example, split.name)
        following = self.following(sheet.position)
        self.turn_to(sheet.position if following is None else following)

    def _read(self, file: Path | None) -> CaptionFile | CropCaptionFile:
        return CropCaptionFile(file) if self._of_crops else CaptionFile(file, self._splits)

    def _refresh(self) -> None:
        facts = self.file.stat() if self.file.exists() else None
        if (stamp := (facts.st_mtime_ns, facts.st_size) if facts else (0, 0)) == self._stamp:
            return
        try:
            self._captions, self._stamp = self._read(self.file if facts else None), stamp
        except (ValueError, KeyError, TypeError) as error:
            raise DatasetError(f"{self.file} is no longer a file of captions. Mend it, or move it away.") from error
        self.done = {
            position
            for position, (split, example) in enumerate(self.pairs)
            if any(source != BY_RULE for _, source in self._captions.sentences(example, split.name))
        }

    def _mask(self, example: Example) -> tuple[str, dict[str, str]]:
        mask, table, legend = label_mask(self._survey, example), np.zeros((256, 3), np.uint8), {}
        for value, name in enumerate(self._survey.coding.classes[1:], 1):
            legend[name] = PALETTE[(value - 1) % len(PALETTE)]
            table[value] = tuple(bytes.fromhex(legend[name][1:]))[::-1]
        table[UNLABELLED] = COLOURS["unlabelled"]
        step = -(-max(mask.shape) // _PICTURE_PX)
        return data_url(table[mask[::step, ::step]], "png"), legend
