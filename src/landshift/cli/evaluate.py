"""`landshift evaluate`."""

from pathlib import Path

from landshift.cli.console import print_json, progress_bars, say_facts, tell
from landshift.cli.options import AsJson, ModelSettings, parse_assignments

_TITLES = {
    "f1": "F1",
    "iou": "IoU",
    "precision": "Precision",
    "recall": "Recall",
    "miou": "Mean IoU",
    "kappa": "Kappa",
    "oa": "Accuracy",
}


def evaluate(
    dataset: Path,
    /,
    *,
    model: str = "auto",
    split: str = "test",
    swap_dates: bool = False,
    settings: ModelSettings = (),
    device: str = "auto",
    workers: int | None = None,
    as_json: AsJson = False,
) -> None:
    """Score the maps that detect makes against a data set's labels.

    Args:
        dataset: A folder of splits, each with A (before), B (after) and label.
        model: auto, a name from `landshift models`, or a bundle's folder.
        split: The split to score.
        swap_dates: Give the later image first.
        device: auto, cpu or cuda, for networks that run in torch.
        workers: Threads; by default one for each core.
    """
    from landshift.evaluation.evaluate import evaluate as score

    with progress_bars() as progress:
        found = score(
            dataset.expanduser(),
            model=model,
            split=split,
            swap_dates=swap_dates,
            settings=parse_assignments(settings),
            device=device,
            workers=workers,
            progress=progress,
        )
    for warning in found.warnings:
        tell(f"Warning: {warning}")
    scores, names = found.pooled.scores(), ", ".join(found.models)
    if as_json:
        print_json(
            {
                **scores,
                "model": names,
                "split": split,
                "swap_dates": swap_dates,
                "pairs": len(found.by_pair),
                "pixels": found.pooled.pixels,
                "unobserved_px": found.unobserved_px,
                "f1_by_pair": {name: confusion.f1 for name, confusion in found.by_pair.items()},
                "warnings": found.warnings,
            }
        )
        return
    order = ", dates exchanged" if swap_dates else ""
    say_facts(
        f"{names} on {dataset / split}{order}: the maps of detect, pooled over {len(found.by_pair)} pairs",
        {title: f"{scores[key]:.4f}" for key, title in _TITLES.items()},
    )
