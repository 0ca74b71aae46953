"""`landshift train`."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say_facts
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson, NetworkSettings, WithOnnx, parse_typed
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.errors import SettingError
from landshift.extras import require_extra


def train(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    arch: str | None = None,
    recipe: Path | None = None,
    init: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    fraction: float | None = None,
    synthetic: Path | None = None,
    ratio: float | None = None,
    finds: str | None = None,
    resume: bool = False,
    seed: int | None = None,
    settings: NetworkSettings = (),
    device: str = "auto",
    onnx: WithOnnx = True,
    overwrite: bool = False,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Train a network on labelled pairs, and write a bundle that detect runs.

    Args:
        dataset: A folder of labelled pairs; docs/datasets.md lists the forms.
        out: The bundle's folder.
        arch: The architecture, in place of the recipe's; by default compact.
        recipe: A TOML file of settings; docs/training.md lists them.
        init: Fine-tune these shipped weights, or this bundle.
        minutes: Fit the schedule to this much time. Reading and exporting come on top.
        steps: In place of the recipe's.
        fraction: Learn from this share of the training labels, such as 0.1.
        synthetic: A folder from synth, or SyntheWorld, to mix into training.
        ratio: Real crops for each synthetic one; by default 7.
        finds: What the labels show, as it reads after "no": "new greenhouses".
        resume: Go on from where the same command was stopped.
        seed: In place of the recipe's.
        device: auto, cpu or cuda.
        overwrite: Replace a bundle that is already there.
    """
    if ratio is not None and synthetic is None:
        raise SettingError("--ratio is of real crops to those of --synthetic. Give that too, or leave it out.")
    require_extra("torch")
    from landshift.training.recipe import read_recipe

    options = {
        "seed": seed,
        "model.finds": finds,
        "network.architecture": arch,
        **{f"network.settings.{key}": value for key, value in parse_typed(settings).items()},
        "data.fraction": fraction,
        "data.real_per_synthetic": ratio,
    }
    chosen = (
        read_recipe(recipe and recipe.expanduser(), None if init else arch)
        .changed(options)
        .within(steps=steps, minutes=minutes)
    )

    from landshift.training.train import train as run

    with progress_bars() as progress:
        trained = run(
            dataset.expanduser(),
            out.expanduser(),
            chosen,
            data=data,
            init=init,
            synthetic=synthetic and synthetic.expanduser(),
            resume=resume,
            device=device,
            onnx=onnx,
            overwrite=overwrite,
            progress=progress,
        )
    if trained is None:  # the first process reports
        return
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
                "curve": [{"step": point.step, **point.scores} for point in trained.curve],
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
            "Sentences": "BLEU-4 {bleu4:.3f} and CIDEr-D {cider:.3f} on that split".format(**scores)
            if "cider" in scores
            else "",
            "Curves": f"{out / 'training'} has curves.png, and logs for TensorBoard",
            "Next": _next_step(dataset, out, data or AS_FOUND),
        },
    )


def _next_step(dataset: Path, bundle: Path, data: DataOptions) -> str:
    from landshift.datasets.layout import find_dataset

    if "test" not in find_dataset(dataset.expanduser(), data).finders:
        return (
            f"landshift detect BEFORE AFTER -o RESULT --model {shlex.quote(str(bundle))} "
            "(there is no test split to evaluate it on; landshift split makes one before training)"
        )
    given = {key: value for key, value in vars(data).items() if value != getattr(AS_FOUND, key)}
    flags = [f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}" for key, value in given.items()]
    return shlex.join(["landshift", "evaluate", str(dataset), "--model", str(bundle), *flags])
