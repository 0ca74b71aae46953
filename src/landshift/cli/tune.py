"""`landshift tune`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, say_facts, tell
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson, ModelSettings, parse_assignments
from landshift.datasets.options import AS_FOUND
from landshift.extras import require_extra


def tune(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    model: str = "anychange",
    split: str = "val",
    trials: int = 20,
    metric: str = "f1",
    settings: ModelSettings = (),
    search: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    overwrite: bool = False,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Search a model's settings and threshold on labelled pairs, and write a bundle with the best.

    Args:
        dataset: A folder of labelled pairs.
        out: The bundle's folder, which --model then takes.
        model: A name from `landshift models`, or a bundle's folder.
        split: The split to tune on; never test. Of a data set without splits, all.
        trials: How many sets of settings to try. The first is the model's own.
        metric: f1, iou, miou or kappa.
        search: KEY=LOW:HIGH, KEY=LOW:HIGH:STEP or KEY=A,B,C, in place of the usual ranges. May be repeated.
        seed: Of the search.
        device: auto, cpu or cuda.
        workers: Threads; by default one for each core.
        overwrite: Replace an earlier bundle in the folder.
    """
    require_extra("tune")
    from landshift.evaluation.metrics import SCORE_TITLES
    from landshift.experiments.tune.tune import PLOT_FILE
    from landshift.experiments.tune.tune import tune as run

    with progress_bars() as progress:
        tuned = run(
            dataset.expanduser(),
            out.expanduser(),
            model=model,
            split=split,
            trials=trials,
            metric=metric.lower(),
            settings=parse_assignments(settings),
            ranges=parse_assignments(search, "--search"),
            seed=seed,
            data=data or AS_FOUND,
            device=device,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    for warning in tuned.warnings:
        tell(f"Warning: {warning}")
    found, before = tuned.search, tuned.search.untuned.pooled.scores()
    if as_json:
        print_json(
            {
                **found.best.scores,
                "untuned": before,
                "metric": found.metric,
                "settings": tuned.settings,
                "threshold": found.best.threshold,
                "importance": found.importance,
                "trials": len(found.trials),
                "split": found.untuned.labels.files.name,
                "bundle": str(tuned.folder),
                "warnings": tuned.warnings,
            }
        )
        return
    facts = {
        SCORE_TITLES[found.metric]: f"{before[found.metric]:.4f} before, {found.best.scores[found.metric]:.4f} tuned",
        "Settings": ", ".join(f"{key}={value}" for key, value in tuned.settings.items()),
        "Threshold": "" if found.best.threshold is None else f"{found.best.threshold:g}",
        "Importance": ", ".join(f"{key} {share:.0%}" for key, share in found.importance.items()),
        "Trials": str(len(found.trials)),
        "Plot": str((tuned.folder / PLOT_FILE).absolute()),
    }
    say_facts(found.untuned.title, facts)
    say(f"That score is flattered by the search. For a fair one, evaluate --model {tuned.folder} on the test split.")
