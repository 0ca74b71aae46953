"""The recipe: everything about a training run but the data, as read from TOML."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from landshift.bundles.bundle import Normalisation
from landshift.datasets.text_files import read_toml, validated
from landshift.errors import SettingError

USUAL_ARCHITECTURE = "compact"
CAPTIONING_ARCHITECTURE = "mci"
_OWN_RECIPES = {CAPTIONING_ARCHITECTURE: Path(__file__).parent / "captions" / "slim.toml"}
_KEYS = "docs/training.md lists the keys and their values."

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
LossName = Literal["cross_entropy", "dice", "focal", "contrastive", "lovasz"]
Measure = Literal["f1", "mean_f1", "miou", "kappa", "bleu4", "cider", "miou+bleu4"]
Task = Literal["mask", "caption"]


def _some_loss(loss: dict[LossName, float]) -> dict[LossName, float]:
    if not any(loss.values()):
        raise ValueError("at least one loss must have a weight")
    return loss


Loss = Annotated[dict[LossName, Annotated[float, Field(ge=0)]], AfterValidator(_some_loss)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Description(_Table):
    """What the bundle says about itself."""

    name: str | None = None
    finds: str | None = None
    classes: list[str] | None = Field(default=None, min_length=1, max_length=253)
    """Of change, where they are not those of the training data."""
    bands: list[str] | None = Field(default=None, min_length=1)
    pixel_size_m: Positive | None = None
    suits_pixel_size_m: tuple[Positive, Positive] | None = None
    margin_px: int | None = Field(default=None, ge=0, le=256, multiple_of=32)
    normalisation: Normalisation | None = None
    training_data: str | None = None
    licence: str | None = None

    @field_validator("classes")
    @classmethod
    def _of_change_alone(cls, classes: list[str] | None) -> list[str] | None:
        if classes and len({"no change", *map(str.casefold, classes)}) <= len(classes):
            raise ValueError('name each class of change once, and leave out "no change"')
        return classes


class Network(_Table):
    architecture: str | None = None
    """By default that of the bundle that is fine-tuned, or else compact."""
    pretrained: bool = False
    settings: dict[str, Any] = {}

    @field_validator("settings")
    @classmethod
    def _leave_to_the_data(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if fixed := sorted({"bands", "classes", "pretrained", "vocabulary", "pair_px"} & settings.keys()):
            raise ValueError(f"{fixed[0]} comes from the data, or is a key of [network] itself")
        return settings


class Data(_Table):
    fraction: float = Field(default=1, gt=0, le=1)
    """The share of the training labels to learn from."""
    real_per_synthetic: float = Field(default=7, ge=0)


class Captions(_Table):
    least_count: int = Field(default=5, ge=1)
    """How often a word must come up to be in the vocabulary."""
    sentences: int = Field(default=1, ge=1, le=64)
    """Drawn for each pair of a batch."""
    mirror: bool = False
    """Mirror pairs, and turn the English words for their sides to match."""
    consensus: int = Field(default=0, ge=0)
    """In place of its references, a pair teaches up to so many sentences that agree with them."""


class Multitask(_Table):
    weighting: Literal["equal", "uncertainty", "edwa"] = "equal"
    surgery: Literal["none", "pcgrad", "cagrad", "graddrop"] = "none"


class Schedule(_Table):
    steps: int = Field(default=4000, ge=1)
    epochs: Positive | None = None
    """In place of `steps`: so many times the real training pixels."""
    minutes: Positive | None = None
    total_steps: int | None = Field(default=None, ge=1)
    """Where either is given, the steps of all the stages are scaled to it."""
    batch: int = Field(default=16, ge=2, le=65536)
    """Crops in a step, over all processes and passes."""
    accumulate: int = Field(default=1, ge=1)
    crop_px: int = Field(default=128, ge=32, le=2048, multiple_of=32)
    learning_rate: Positive | None = None
    """By default, the architecture's own."""
    decay: Literal["cosine", "linear", "constant"] = "cosine"
    warm_up: Share = 0.04
    weight_decay: float = Field(default=0.05, ge=0)
    average: bool = True
    """Validate and keep a moving average of the weights."""
    freeze: list[str] = []
    """Parts of the network, such as "encoder", that do not learn."""
    validations: int = Field(default=8, ge=1)
    select: Measure = "f1"
    patience: int | None = Field(default=None, ge=1)
    """Stop after this many validations without a gain."""
    bfloat16: bool = True
    """Where the hardware has it."""


class Augmentation(_Table):
    """Shares are of the crops in a batch; those from `relight` on are drawn for each date."""

    plain: bool = False
    """Every share that is not given is 0."""
    near_change: Share = 0.3
    warp: Share = 0.5
    zoom: Annotated[float, Field(ge=1, le=4)] | tuple[Positive, Positive] = 1.5
    any_angle: bool = True
    paste: Share = 0.4
    repaint: Share = 0.2
    unchanged: Share = 0.1
    shift: Share = 0.3
    coarsen: Share = 0.08
    stretch: Share = 0
    relight: Share = 0.7
    blur: Share = 0.2
    noise: Share = 0.2
    jpeg: Share = 0.15

    @model_validator(mode="before")
    @classmethod
    def _nothing_unasked(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("plain") is True):
            return given
        return {key: 0 for key, field in cls.model_fields.items() if field.annotation is float} | given

    @property
    def zoom_range(self) -> tuple[float, float]:
        return (min(self.zoom), max(self.zoom)) if isinstance(self.zoom, tuple) else (1 / self.zoom, self.zoom)


class Stage(_Table):
    """What a stage's tables leave out is as in the recipe's own."""

    name: str = "training"
    tasks: list[Task] = Field(default=["mask", "caption"], min_length=1)
    """Captions count only where the network writes them and the data has them."""
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()
    loss: Loss | None = None
    synthetic: bool = True
    """Whether synthetic pairs, if there are any, are mixed in."""


class Recipe(_Table):
    seed: int = Field(default=0, ge=0, lt=2**63)
    model: Description = Description()
    network: Network = Network()
    data: Data = Data()
    captions: Captions = Captions()
    multitask: Multitask = Multitask()
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()
    loss: Loss | None = None
    """Weights of the losses to sum. By default, the architecture's own."""
    stages: list[Stage] = []

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if any(stage.schedule.minutes or stage.schedule.total_steps for stage in self.stages):
            raise ValueError("minutes and total_steps belong in the recipe's own [schedule]: the stages share them")
        return self

    @property
    def teaches_captions(self) -> bool:
        return any("caption" in stage.tasks for stage in self.whole_stages())

    def whole_stages(self) -> list[Stage]:
        def laid_over(table: _Table, own: _Table) -> Any:
            said = {key: getattr(own, key) for key in own.model_fields_set}
            return table.model_copy(update={"epochs": None} | said if "steps" in said else said)

        return [
            stage.model_copy(
                update={
                    "schedule": laid_over(self.schedule, stage.schedule),
                    "augmentation": laid_over(self.augmentation, stage.augmentation),
                    "loss": stage.loss or self.loss,
                }
            )
            for stage in self.stages or [Stage()]
        ]

    def within(self, *, steps: int | None = None, minutes: float | None = None) -> "Recipe":
        """With another budget, which the stages share as they did the old one."""
        if steps is not None and minutes is not None:
            raise SettingError("--steps and --minutes are two budgets. Give one of them.")
        if steps is None and minutes is None:
            return self
        budget = {"total_steps": steps, "minutes": minutes}
        table = self.model_dump(exclude_unset=True)
        return _validate(table | {"schedule": table.get("schedule", {}) | budget}, "An option")

    def changed(self, changes: Mapping[str, Any], source: str = "An option") -> "Recipe":
        """With other values for keys such as "schedule.minutes". None leaves a key as it is."""
        table = self.model_dump(exclude_unset=True)
        for path, value in changes.items():
            if value is None:
                continue
            if path == "network.architecture" and value != (self.network.architecture or USUAL_ARCHITECTURE):
                table.get("network", {}).pop("settings", None)  # they were the other's
            *tables, key = path.replace("network.settings.pretrained", "network.pretrained").split(".")
            inner = table
            for name in tables:
                if not isinstance(inner := inner.setdefault(name, {}), dict):
                    raise SettingError(f"{source} cannot be used ({path}: there is no such key). {_KEYS}")
            inner[key] = value
        return _validate(table, source)


def read_recipe(file: Path | None, architecture: str | None = None) -> Recipe:
    """The recipe in `file`, or the default one for a new network of that architecture."""
    file = file or _OWN_RECIPES.get(architecture or USUAL_ARCHITECTURE)
    table = read_toml(file) if file else {}
    if file and not table:
        raise SettingError(f"The recipe {file} is empty. Save it again, or leave out --recipe.")
    return _validate(table, f"The recipe {file}")


def _validate(table: dict[str, Any], source: str) -> Recipe:
    return validated(Recipe, table, source, _KEYS)
