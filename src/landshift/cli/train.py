"""`landshift train`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, require_extra, say_facts
from landshift.cli.options import AsJson, NetworkSettings, WithOnnx, parse_typed


def train(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    arch: str | None = None,
    recipe: Path | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: NetworkSettings = (),
    device: str = "auto",
    onnx: WithOnnx = True,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Train a network on labelled pairs, and write a bundle that detect runs.

    Args:
        dataset: A folder with the splits train and val, each with A (before), B (after) and label.
        out: The bundle's folder.
        arch: The architecture, in place of the recipe's; by default compact.
        recipe: A TOML file of settings; docs/training.md lists them.
        minutes: Fit the schedule to this much time. Reading and exporting come on top.
        seed: In place of the recipe's.
        device: auto, cpu or cuda.
        overwrite: Replace a bundle that is already there.
    """
    require_extra("torch")
    from landshift.training.recipe import read_recipe

    chosen = read_recipe(
        recipe and recipe.expanduser(), architecture=arch, minutes=minutes, seed=seed, settings=parse_typed(settings)
    )

    from landshift.training.train import train as run

    with progress_bars() as progress:
        trained = run(
            dataset.expanduser(),
            out.expanduser(),
            chosen,
            device=device,
            onnx=onnx,
            overwrite=overwrite,
            progress=progress,
        )
    card, scores = trained.card, trained.validation
    if as_json:
        print_json(
            {
                "bundle": str(out),
                "name": card.name,
                "architecture": card.architecture,
                "graph": trained.number_type,
                "threshold": card.threshold,
                "steps": trained.steps,
                "minutes": trained.minutes,
                "validation": scores,
                "curve": [{"step": step, "f1": f1} for step, f1 in trained.curve],
            }
        )
        return
    say_facts(
        f"Wrote {out}",
        {
            "Network": f"{card.architecture}, exported in {trained.number_type}"
            if trained.number_type
            else f"{card.architecture}, not exported",
            "Training": f"{trained.steps:,} steps; {trained.minutes:.1f} minutes in all",
            "Validation": f"F1 {scores['f1']:.3f} at threshold {card.threshold:g}, both chosen on that split",
            "Next": f"landshift evaluate {dataset} --model {out}",
        },
    )
