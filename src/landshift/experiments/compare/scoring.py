"""One model on one data set, scored unless it has been."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel

from landshift import __version__
from landshift.datasets.example import Example
from landshift.datasets.options import DataOptions
from landshift.detectors.network import Network
from landshift.detectors.registry import open_detector
from landshift.evaluation.captions.evaluate import CaptionBench, what_to_score
from landshift.evaluation.error_maps import Picture, error_map
from landshift.evaluation.evaluate import Bench, Protocol
from landshift.evaluation.tally import Masks
from landshift.experiments.compare.models import Model, data_stamp, model_stamp
from landshift.experiments.compare.store import Store, content_stamp
from landshift.experiments.compare.study import Variant
from landshift.extras import has_extra
from landshift.pipeline.choice import is_auto
from landshift.progress import Progress
from landshift.results.pictures import encoded
from landshift.results.staging import write_whole

PANEL_PX = 320
_SHOWN = 4
_RECORD_FILE = "scores.json"


class Scored(BaseModel):
    scores: dict[str, float]
    ci95: dict[str, tuple[float, float]] | None = None
    protocol: str
    histogram: list[list[int]] | None = None
    ms_per_256_px: float | None = None
    """Reading and counting included."""
    parameters: int | None = None
    multiply_adds: int | None = None
    warnings: list[str] = []
    folder: Path = Path()
    """Holds an error map and a label for each of the pairs that are shown."""


@dataclass
class Course:
    """A data set that every row is scored on."""

    name: str
    dataset: Path
    split: str | None
    data: DataOptions
    store: Store
    progress: Progress
    bertscore: str | None = None

    @cached_property
    def bench(self) -> Bench:
        return Bench(self.dataset, self.split, self.data, self.progress)

    @cached_property
    def caption_bench(self) -> CaptionBench:
        return CaptionBench(self.dataset, self.split, self.data, self.progress)

    @cached_property
    def shown(self) -> list[Example]:
        """From much change to little, by the labels alone, so that no model's best cases are picked."""
        changed = self.bench.labels.pixels[:, 1:-1].sum(1)
        order = np.argsort(-changed, kind="stable")[: np.count_nonzero(changed)]
        return [self.bench.files.examples[part[len(part) // 2]] for part in np.array_split(order, _SHOWN) if len(part)]

    def score(self, variant: Variant, model: Model, protocol: Protocol, device: str, workers: int | None) -> Scored:
        row = variant.row
        how: dict[str, Any] = {"predictions": Path(model.source)}
        if not row.predictions:
            how = {
                "model": model.source,
                "protocol": protocol,
                "settings": row.set | (variant.point if row.model else {}),
            }
        files = content_stamp(Path(model.source)) if row.predictions else model_stamp(model.source)
        made_from = (__version__, self._stamp, self.split, files, how.get("settings"), protocol)
        folder = self.store.place("scores", f"{variant.name} on {self.name}", *made_from, self.bertscore)
        if not (folder / _RECORD_FILE).exists():
            scored = self._score(folder, how | {"device": device, "workers": workers})
            write_whole(folder / _RECORD_FILE, scored.model_dump_json(exclude={"folder"}))
        return Scored.model_validate_json((folder / _RECORD_FILE).read_bytes()).model_copy(update={"folder": folder})

    @cached_property
    def _stamp(self) -> object:
        return data_stamp(self.dataset, self.data)

    def _score(self, folder: Path, how: dict[str, Any]) -> Scored:
        source = {"model": how.get("model", "auto"), "predictions": how.get("predictions")}
        has_masks, has_sentences = what_to_score(self.dataset, self.split, self.data, **source)
        scored = self._score_masks(folder, how) if has_masks else Scored(scores={}, protocol="the sentences as given")
        if has_sentences:
            found = self.caption_bench.score(**source, bertscore=self.bertscore, device=how["device"])
            scored.scores |= found.scores() | {f"changed_{k}": v for k, v in found.groups["changed"].scores.items()}
            scored.warnings += found.warnings
        return scored

    def _score_masks(self, folder: Path, how: dict[str, Any]) -> Scored:
        def look(masks: Masks) -> None:
            if masks.example in self.shown:
                position = self.shown.index(masks.example)
                _save(folder / f"errors{position}.png", error_map(masks))
                _save(folder / f"truth{position}.png", error_map(replace(masks, mapped=masks.truth)))

        found = self.bench.score(**how, look=look)
        scored = Scored(
            scores=found.scores(),
            ci95=found.intervals,
            protocol=f"{found.protocol} ({found.protocol_detail})",
            histogram=None if found.histogram is None else found.histogram.tolist(),
            warnings=found.warnings,
        )
        if "predictions" in how:
            return scored
        scored.ms_per_256_px = 1000 * found.seconds / (found.labels.pixels.sum() / 256**2)
        detector = None if is_auto(how["model"]) else open_detector(how["model"], how["settings"])
        if isinstance(detector, Network) and has_extra("torch"):
            from landshift.experiments.compare.costs import parameters_and_operations

            scored.parameters, scored.multiply_adds = parameters_and_operations(detector.bundle.folder)
        return scored


def _save(file: Path, picture: Picture) -> None:
    scale = min(1, PANEL_PX / max(picture.shape))
    small = cv2.resize(
        picture, [max(1, round(side * scale)) for side in picture.shape[1::-1]], interpolation=cv2.INTER_AREA
    )
    write_whole(file, encoded(np.asarray(small, np.uint8)[..., ::-1], "png"))
