"""`landshift evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, say_facts, tell
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson, ModelSettings, parse_assignments
from landshift.datasets.options import AS_FOUND

if TYPE_CHECKING:
    from landshift.evaluation.evaluation import Evaluation


def evaluate(
    dataset: Path,
    /,
    *,
    model: str = "auto",
    predictions: Path | None = None,
    split: str | None = None,
    protocol: Literal["detect", "published"] = "detect",
    tile: int = 256,
    threshold: float | None = None,
    swap_dates: bool = False,
    settings: ModelSettings = (),
    out: Annotated[Path | None, Parameter(name=("--out", "-o"))] = None,
    overwrite: bool = False,
    device: str = "auto",
    workers: int | None = None,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Score a model, or anyone's masks, against a data set's labels.

    Args:
        dataset: A folder of labelled pairs, as published or with one pair of scenes.
        model: auto, a name from `landshift models`, or a bundle's folder.
        predictions: A folder of masks named after the pairs, to score in place of a model.
        split: The split to score; by default test, or all of a data set without splits.
        protocol: detect scores the maps that detect makes; published runs a network as papers do.
        tile: The side of the published protocol's tiles in pixels; 0 for whole images.
        threshold: In place of the model's own, from 0 to 1.
        swap_dates: Give the later image first.
        out: A folder for a page with the confusion matrix and the error maps.
        overwrite: Replace an earlier page in that folder.
        device: auto, cpu or cuda, for networks that run in torch.
        workers: Threads; by default one for each core.
    """
    from landshift.evaluation.evaluate import Bench
    from landshift.evaluation.page import PAGE_FILE, staged_page

    with progress_bars() as progress, staged_page(out and out.expanduser(), overwrite=overwrite) as page:
        found = Bench(dataset.expanduser(), split, data or AS_FOUND, progress).score(
            model=model,
            predictions=predictions and predictions.expanduser(),
            protocol=protocol,
            tile_px=tile,
            threshold=threshold,
            swap_dates=swap_dates,
            settings=parse_assignments(settings),
            device=device,
            workers=workers,
            look=page.look if page else None,
        )
        if page:
            page.write(found)
    for warning in found.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(found.as_json())
        return
    _say_scores(found)
    if out:
        say(f"\nError maps: {out / PAGE_FILE}")


def _say_scores(found: "Evaluation") -> None:
    from landshift.evaluation.metrics import SCORE_TITLES, class_scores

    spans = {key: f"  (95%: {low:.3f} to {high:.3f})" for key, (low, high) in (found.intervals or {}).items()}
    facts = {SCORE_TITLES[key]: f"{score:.4f}{spans.get(key, '')}" for key, score in found.scores().items()}
    say_facts(found.title, {"Protocol": f"{found.protocol}: {found.protocol_detail}", **facts})
    names = max(map(len, found.classes))
    widths = [max(len(name), len(f"{found.matrix.max():,}")) for name in found.classes]
    mapped = "".join(f"  {name:>{width}}" for name, width in zip(found.classes, widths, strict=True))
    say(f"\n  {'Label':{names}}      F1     IoU  Precision  Recall  Mapped as:{mapped}")
    for name, scores, row in zip(found.classes, class_scores(found.matrix), found.matrix.tolist(), strict=True):
        shown = "  {f1:.4f}  {iou:.4f}  {precision:9.4f}  {recall:.4f}".format(**scores)
        pixels = "".join(f"  {count:>{width},}" for count, width in zip(row, widths, strict=True))
        say(f"  {name:{names}}{shown}{'':12}{pixels}")
