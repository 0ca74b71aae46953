"""`landshift evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, say_facts, tell
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson, ModelSettings, parse_assignments
from landshift.datasets.options import AS_FOUND
from landshift.errors import SettingError

if TYPE_CHECKING:
    from landshift.evaluation.captions.evaluate import CaptionEvaluation
    from landshift.evaluation.evaluation import Evaluation


def evaluate(
    dataset: Path,
    /,
    *,
    model: str = "auto",
    predictions: Path | None = None,
    split: str | None = None,
    protocol: Literal["detect", "published"] = "detect",
    tile: int | None = None,
    threshold: float | None = None,
    swap_dates: bool = False,
    settings: ModelSettings = (),
    bertscore: str | None = None,
    out: Annotated[Path | None, Parameter(name=("--out", "-o"))] = None,
    overwrite: bool = False,
    device: str = "auto",
    workers: int | None = None,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Score a model, or anyone's masks or sentences, against a data set's labels and captions.

    Args:
        dataset: A folder of labelled pairs, as published or with one pair of scenes.
        model: auto, a name from `landshift models`, or a bundle's folder.
        predictions: In place of a model: a folder of masks named after the pairs, or a JSON object of
            file name to sentence.
        split: The split to score; by default test, or all of a data set without splits.
        protocol: detect scores the maps that detect makes; published runs a network as papers do.
        tile: The side of the published protocol's tiles in pixels, by default 256; 0 for whole images.
        threshold: In place of the model's own, from 0 to 1.
        swap_dates: Give the later image first.
        bertscore: Also give sentences their BERTScore with this text encoder, such as FacebookAI/roberta-large.
        out: A folder for a page with the confusion matrix and the error maps.
        overwrite: Replace an earlier page in that folder.
        device: auto, cpu or cuda, for networks that run in torch.
        workers: Threads; by default one for each core.
    """
    from landshift.evaluation.captions.evaluate import CaptionBench, what_to_score
    from landshift.evaluation.evaluate import Bench
    from landshift.evaluation.page import PAGE_FILE, staged_page

    where = (dataset.expanduser(), split, data or AS_FOUND)
    predictions = predictions and predictions.expanduser()
    has_masks, has_sentences = what_to_score(*where, model=model, predictions=predictions)
    if bertscore and (swap_dates or not has_sentences):
        raise SettingError("--bertscore is for sentences, and there are none to score. Leave it out.")
    both_sources = predictions and model != "auto"
    if not has_masks and (both_sources or out or settings or swap_dates or (threshold, tile) != (None, None)):
        raise SettingError(
            "Only sentences are scored here. Leave out --out, --set, --threshold, --tile and --swap-dates, "
            "and give one of --model and --predictions."
        )
    masks = sentences = None
    with progress_bars() as progress, staged_page(out and out.expanduser(), overwrite=overwrite) as page:
        if has_masks:
            masks = Bench(*where, progress).score(
                model=model,
                predictions=predictions,
                protocol=protocol,
                tile_px=tile,
                threshold=threshold,
                swap_dates=swap_dates,
                settings=parse_assignments(settings),
                device=device,
                workers=workers,
                look=page.look if page else None,
            )
        if has_sentences and not swap_dates:
            sentences = CaptionBench(*where, progress, check_overlap=not has_masks).score(
                model=model, predictions=predictions, bertscore=bertscore, device=device
            )
        if page and masks:
            page.write(masks, sentences)
    found = [one for one in (sentences, masks) if one]
    warnings = [warning for one in found for warning in one.warnings]
    for warning in warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print_json({key: value for one in found for key, value in one.as_json().items()} | {"warnings": warnings})
        return
    if masks:
        _say_scores(masks)
    if sentences:
        _say_caption_scores(sentences, "\n" * has_masks)
    if out:
        say(f"\nError maps: {out / PAGE_FILE}")


def _say_caption_scores(found: "CaptionEvaluation", gap: str) -> None:
    from landshift.evaluation.captions.scores import CAPTION_TITLES, METEOR_VARIANT

    titles = {key: CAPTION_TITLES[key] for key in found.scores()}
    say(f"{gap}Sentences of {found.source} on {found.files}")
    say(f"  {'':9}  Pairs" + "".join(f"  {title:>7}" for title in titles.values()))
    for name, group in found.groups.items():
        if group.pairs:
            shown = "".join(f"  {group.scores[key]:{max(7, len(title))}.4f}" for key, title in titles.items())
            say(f"  {name.capitalize():9}{group.pairs:7,}{shown}")
    say(f"  METEOR: {METEOR_VARIANT}.")
    say("  CIDEr-D weighs words by their rarity within a row, so it is 0 where all pairs have the same references.")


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
