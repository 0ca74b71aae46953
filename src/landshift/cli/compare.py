"""`landshift compare`."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson, parse_assignments, parse_typed
from landshift.datasets.options import AS_FOUND
from landshift.errors import LandshiftError, SettingError
from landshift.extras import require_extra

Several = Annotated[tuple[str, ...], Parameter(show_default=False)]


def compare(
    dataset: Path,
    /,
    *more: Path,
    out: Annotated[Path | None, Parameter(name=["--out", "-o"])] = None,
    model: Several = (),
    predictions: Several = (),
    arch: Several = (),
    grid: Several = (),
    recipe: Path | None = None,
    given: Annotated[Several, Parameter(name="--with")] = (),
    only: Several = (),
    settings: Annotated[Several, Parameter(name="--set")] = (),
    seeds: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    protocol: Literal["detect", "published"] | None = None,
    split: str | None = None,
    device: str = "auto",
    workers: int | None = None,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Put models, or the variants of one, side by side in a table. Finished runs are not repeated.

    Args:
        dataset: The data set to score on, and to train on.
        more: Further data sets to score on.
        out: A folder for the table, the figures and the runs. Without it, the table is only printed.
        model: A row: a name from `landshift models`, or a bundle. May be repeated, as may the next three.
        predictions: A row: a folder of anyone's masks, or a JSON file of sentences.
        arch: A row: an architecture to train.
        grid: KEY=A,B: a row for each value of a training recipe's key, such as data.fraction=0.1,1.
        recipe: A study, such as those in recipes/compare; or the training recipe for --arch and --grid.
        given: NAME=PATH, for each of the study's inputs.
        only: Run only this group or row of the study. May be repeated.
        settings: KEY=VALUE: a key of the training recipe, for every row, such as schedule.batch=4.
        seeds: How many seeds to train each row with.
        steps: The budget of each training.
        minutes: The same, in time.
        protocol: detect scores the maps that detect makes; published runs networks as papers do.
        split: The split to score; by default test.
        device: auto, cpu or cuda.
        workers: Threads for scoring; by default one for each core.
    """
    from landshift.experiments.compare.compare import PAGE_FILE
    from landshift.experiments.compare.compare import compare as run
    from landshift.experiments.compare.store import Store
    from landshift.experiments.compare.study import read_study, short_names

    values = {key: _listed(value) for key, value in parse_typed(grid, "--grid").items()}
    at_hand = [*({"model": name} for name in model), *({"predictions": path} for path in predictions)]
    rows: list[dict[str, Any]] = [
        *({"name": name, **row} for name, row in zip(short_names([*model, *predictions]), at_hand, strict=True)),
        *({"name": name, "train": {"network.architecture": name}, "grid": values} for name in arch),
    ]
    if values and not arch:
        rows.append({"name": "trained", "grid": values})
    study = read_study(recipe and recipe.expanduser(), parse_assignments(given, "--with"), only).amended(
        rows, parse_typed(settings), seeds=seeds, steps=steps, minutes=minutes, protocol=protocol
    )
    if any(row.trained for row in study.rows):
        require_extra("torch")
        if out is None:
            raise SettingError("This comparison trains networks. Give -o a folder to keep them in.")
    elif settings:
        raise SettingError("--set changes the training recipe, and no row is trained. A study's row takes `set`.")
    out = out and out.expanduser()
    with progress_bars() as progress, tempfile.TemporaryDirectory() as scratch:
        found = run(
            [path.expanduser() for path in (dataset, *more)],
            out,
            study,
            Store(out or Path(scratch)),
            split=split,
            data=data or AS_FOUND,
            device=device,
            workers=workers,
            progress=progress,
        )
    if as_json:
        print_json(found.as_json())
    else:
        say(found.as_markdown() + (f"\nWith the figures: {out / PAGE_FILE}" if out else ""))
    if failed := [line.variant.name for line in found.lines if line.faults]:
        raise LandshiftError(f"The table is not whole: {'; '.join(failed)} failed. Mend that, and run it again.")


def _listed(value: Any) -> list[Any]:
    return value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]
