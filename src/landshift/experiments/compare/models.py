"""Each row's model: found, or trained unless it has been."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from landshift.bundles.bundle import CARD_FILE, bundle_folder
from landshift.datasets.description import DESCRIPTION_FILE
from landshift.datasets.layout import find_dataset
from landshift.datasets.options import DataOptions
from landshift.errors import SettingError
from landshift.experiments.compare.store import Store, content_stamp, stamp
from landshift.experiments.compare.study import FRACTION, Study, Variant
from landshift.extras import require_extra
from landshift.progress import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    source: str
    """A name, a bundle, or predictions."""
    initialisation: str = ""

    def of_data_set(self, name: str, first: bool) -> "Model | None":
        """Predictions are of the first data set, unless they lie in a folder for each."""
        own = Path(self.source) / name
        return Model(str(own)) if own.is_dir() else self if first else None


@dataclass
class Models:
    study: Study
    dataset: Path
    data: DataOptions
    store: Store
    device: str
    progress: Progress

    def __post_init__(self) -> None:
        self._data_stamp = cache(data_stamp)

    def get(self, variant: Variant, seed: int) -> Model:
        row = variant.row
        start = None
        if row.init:
            earlier = self.study.start_of(variant)
            start = self.get(earlier, seed) if earlier else Model(row.init)
        if row.model and row.tune:
            return self._tuned(variant, row.model, row.tune, seed)
        if not row.trained:
            return Model(row.model or row.predictions or "")
        if variant.changes.get(FRACTION) == 0:
            if start is None:
                raise SettingError(f"The row {variant.name!r} has no labels to learn from. Give it an init.")
            return replace(start, initialisation=Path(row.init or "").name)
        recipe, dataset = self.study.recipe_for(variant, seed), Path(row.on or self.dataset)
        data = replace(self.data, off_nadir=row.off_nadir or self.data.off_nadir)
        synthetic = Path(row.synthetic) if row.synthetic else None
        folder = self.store.place(
            "runs",
            f"{variant.name} seed {seed}",
            recipe.model_dump(),
            self._data_stamp(dataset, data),
            synthetic and self._data_stamp(synthetic, DataOptions(off_nadir=data.off_nadir)),
            start and model_stamp(start.source),
        )
        if not (folder / CARD_FILE).exists():
            from landshift.training.train import train  # scoring alone needs no torch

            log.info("Training %s, seed %d.", variant.name, seed)
            train(
                dataset,
                folder,
                recipe,
                data=data,
                init=start.source if start else None,
                synthetic=synthetic,
                resume=True,
                device=self.device,
                onnx=False,
                progress=self.progress,
            )
        began = Path(row.init).name if row.init else "pretrained" if recipe.network.pretrained else "random"
        return Model(str(folder), began)

    def _tuned(self, variant: Variant, model: str, trials: int, seed: int) -> Model:
        metric, settings = self.study.metrics[0], variant.row.set | variant.point
        made_from = (model_stamp(model), settings, trials, metric, seed, self._data_stamp(self.dataset, self.data))
        folder = self.store.place("runs", variant.name, *made_from)
        if not (folder / CARD_FILE).exists():
            require_extra("tune", "A tuned row")
            from landshift.experiments.tune.tune import tune

            log.info("Tuning %s.", variant.name)
            how: dict[str, Any] = {"data": self.data, "device": self.device, "progress": self.progress}
            tune(self.dataset, folder, model=model, trials=trials, metric=metric, settings=settings, seed=seed, **how)
        return Model(str(folder))


def data_stamp(dataset: Path, data: DataOptions) -> tuple[object, ...]:
    """Of the data set's own files, since a comparison may be written inside its folder."""
    splits = find_dataset(dataset, data).splits()
    examples = [one for split in splits for one in split.examples]
    files = [path for one in examples for path in (one.before, one.after, one.label, one.unchanged)]
    areas = [Path(one.labelled_area.partition("#")[0]) for one in examples if one.labelled_area]
    captions = [dataset / split.about.captions for split in splits if split.about.captions]
    members = {split.name: [one.name for one in split.examples] for split in splits}
    return stamp([*files, *areas, *captions, dataset / DESCRIPTION_FILE]), members, asdict(data)


def model_stamp(source: str) -> str:
    """A name alone stands for a detector that has no files."""
    path = bundle_folder(source)
    return content_stamp(path) if path.exists() else source
