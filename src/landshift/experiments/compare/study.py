"""A study: what `compare` is to put side by side, as read from TOML and the command line."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from landshift.datasets.text_files import read_toml, validated
from landshift.errors import SettingError
from landshift.training.recipe import Positive, Recipe, read_recipe

MOST_RUNS = 2000
_ARCHITECTURE = "network.architecture"
FRACTION = "data.fraction"


class Row(BaseModel):
    """A model at hand, a folder of masks, or else a network to train."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    group: str = ""
    model: str | None = Field(default=None, min_length=1)
    set: dict[str, Any] = {}
    """The detector's own settings."""
    tune: int | None = Field(default=None, ge=1)
    """Trials in which the model's other settings are first searched, on the first data set's validation split."""
    predictions: str | None = Field(default=None, min_length=1)
    train: dict[str, Any] = {}
    """Keys of the training recipe that differ from the study's."""
    recipe: str | None = None
    on: str | None = None
    """The data set to train on, if not the first that is scored."""
    init: str | None = None
    """An earlier row's name, shipped weights or a bundle."""
    synthetic: str | None = None
    off_nadir: Literal["sn", "bn"] | None = None
    grid: dict[str, Any] = {}
    """Lists of values: each combination is a row. They are recipe keys or, beside `model`, its settings."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        trains = self.train or self.recipe or self.on or self.init or self.synthetic or self.off_nadir
        if sum(map(bool, (self.model, self.predictions, trains))) > 1:
            raise ValueError("a row has a model, predictions or keys for training, but only one of the three")
        if self.tune and not self.model:
            raise ValueError("tune needs a model")
        if self.predictions and (self.set or self.grid):
            raise ValueError("predictions are scored as they are, and take no set or grid")
        if not all(isinstance(values, list) and values for values in flattened(self.grid).values()):
            raise ValueError("each key of a grid needs a list of values")
        return self

    @property
    def trained(self) -> bool:
        return not (self.model or self.predictions)


class Variant(BaseModel):
    """A row at one point of its grid."""

    row: Row
    point: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return ", ".join([self.row.name, *(_shown(key, value) for key, value in self.point.items())])

    @property
    def changes(self) -> dict[str, Any]:
        return flattened(self.row.train) | self.point


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str = "Comparison"
    inputs: dict[str, str] = {}
    """What each {name} in the rows stands for, which `--with name=PATH` then gives."""
    recipe: str | None = None
    train: dict[str, Any] = {}
    seeds: list[Annotated[int, Field(ge=0)]] = Field(default=[0], min_length=1)
    steps: int | None = Field(default=None, ge=1)
    minutes: Positive | None = None
    protocol: Literal["detect", "published"] = "detect"
    metrics: list[str] = Field(default=["f1", "iou", "precision", "recall"], min_length=1)
    bertscore: str | None = None
    """The text encoder for that metric."""
    rows: list[Row] = []

    @field_validator("seeds")
    @classmethod
    def _each_once(cls, seeds: list[int]) -> list[int]:
        """A run that counted twice would make the spread look smaller."""
        return list(dict.fromkeys(seeds))

    def variants(self) -> list[Variant]:
        found: dict[str, Variant] = {}
        for variant in (variant for row in self.rows for variant in _points(row)):
            if found.setdefault(f"{variant.row.group}/{variant.name}", variant) is not variant:
                raise SettingError(f"Two rows are called {variant.name!r}. Give each its own name.")
            if len(found) * len(self.seeds) > MOST_RUNS:
                raise SettingError(f"The study has over {MOST_RUNS:,} runs. Take fewer values or seeds.")
        if not found:
            raise SettingError("There is nothing to compare. Give --model, --predictions, --arch, --grid or a study.")
        return [*found.values()]

    def start_of(self, variant: Variant) -> Variant | None:
        """The earlier row that its `init` names: that of its own group, if several have the name."""
        variants = self.variants()
        named = [one for one in variants[: variants.index(variant)] if one.name == variant.row.init]
        return next((one for one in named if one.row.group == variant.row.group), next(iter(named), None))

    def amended(
        self, rows: list[dict[str, Any]], train: dict[str, Any], *, seeds: int | None, **options: Any
    ) -> "Study":
        """With the command line's rows and options. A budget replaces the study's, of either kind."""
        given = {key: value for key, value in options.items() if value is not None}
        if given.keys() & {"steps", "minutes"}:
            given = {"steps": None, "minutes": None} | given
        if seeds is not None:
            given["seeds"] = list(range(min(seeds, MOST_RUNS + 1)))
        given |= {"rows": [*self.rows, *rows], "train": flattened(self.train) | train}
        return _validated(self.model_dump() | given, "An option")

    def recipe_for(self, variant: Variant, seed: int) -> Recipe:
        """Every row gets the study's budget, where it has one."""
        file = variant.row.recipe or self.recipe
        architecture = None if variant.row.init else (flattened(self.train) | variant.changes).get(_ARCHITECTURE)
        recipe = read_recipe(Path(file) if file else None, architecture and str(architecture))
        recipe = recipe.changed(flattened(self.train), "The study's [train]")
        changes = {key: value for key, value in variant.changes.items() if (key, value) != (FRACTION, 0)}
        if "seed" in changes.keys() | self.train.keys():
            raise SettingError("Every row is trained with the study's seeds. Leave out the key seed, and give --seeds.")
        changed = recipe.changed(changes | {"seed": seed}, f"The row {variant.name!r}")
        return changed.within(steps=self.steps, minutes=self.minutes)


def read_study(file: Path | None, given: Mapping[str, str], only: Sequence[str] = ()) -> Study:
    """With its inputs filled in, and its paths taken from where the file lies. `only` names groups or rows."""
    table = read_toml(file) if file else {}
    if file and "rows" not in table and table.keys() & Recipe.model_fields.keys():  # a recipe for train
        table = {"recipe": file.name}
    study = _validated(table, f"The study {file}")
    if unknown := sorted(given.keys() - study.inputs.keys()):
        raise SettingError(f"--with {unknown[0]}: the study's inputs are {', '.join(study.inputs) or 'none'}.")
    names = dict.fromkeys(name for row in study.rows for name in (row.group, row.name) if name)
    if unknown := [name for name in only if name.lower() not in map(str.lower, names)]:
        raise SettingError(f"--only {unknown[0]}: the study's groups and rows are {'; '.join(names)}.")
    wanted = {name.lower() for name in only}
    chosen = [row for row in study.rows if not wanted or wanted & {row.group.lower(), row.name.lower()}]
    for row in reversed(study.rows):
        chosen += [row] * any(row.name == later.init for later in chosen)

    def located(text: str | None) -> str | None:
        if text and text[0] + text[-1] == "{}":
            if (name := text[1:-1]) not in given:
                raise SettingError(f"The study needs --with {name}=PATH: {study.inputs.get(name, 'see its rows')}.")
            return str(Path(given[name]).expanduser())
        return str(file.parent / text) if file and text and (file.parent / text).exists() else text

    paths = ("model", "predictions", "recipe", "on", "init", "synthetic")
    rows = [
        row.model_copy(update={key: located(getattr(row, key)) for key in paths}) for row in study.rows if row in chosen
    ]
    return study.model_copy(update={"rows": rows, "recipe": located(study.recipe)})


def short_names(paths: Sequence[str | Path]) -> list[str]:
    """The last part of each path, and of those that end alike, as many parts as tell them apart."""
    all_parts = [Path(path).resolve().parts for path in paths]

    def name(parts: tuple[str, ...]) -> str:
        others = [other for other in all_parts if other != parts]
        count = next(count for count in itertools.count(1) if all(parts[-count:] != other[-count:] for other in others))
        return "-".join(parts[-count:])

    return [*map(name, all_parts)]


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With dotted keys. A table of losses stays whole, since it replaces the recipe's."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        whole = not isinstance(value, dict) or key == "loss"
        flat |= {prefix + key: value} if whole else flattened(value, f"{prefix}{key}.")
    return flat


def _validated(table: dict[str, Any], source: str) -> Study:
    return validated(Study, table, source, "docs/compare.md lists the keys.")


def _points(row: Row) -> Iterator[Variant]:
    grid = flattened(row.grid)
    return (
        Variant(row=row, point=dict(zip(grid, values, strict=True))) for values in itertools.product(*grid.values())
    )


def _shown(key: str, value: Any) -> str:
    if key == FRACTION and isinstance(value, int | float):
        return f"{100 * value:g}% of labels"
    text = "-".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"{key.rpartition('.')[2]} {text.lower() if isinstance(value, bool) else text}"
