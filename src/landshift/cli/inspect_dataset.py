"""`landshift inspect`, where it is given a data set."""

from collections.abc import Mapping
from pathlib import Path

from landshift.analysis.sentence import counted
from landshift.cli.console import print_json, progress_bars, say, say_facts, tell
from landshift.datasets.inspection import SHARE_BINS, inspect_dataset, pairs_by_change
from landshift.datasets.layout import Dataset

_BAR_COLUMNS = 40


def show_dataset(dataset: Dataset, *, binary: bool, out: Path | None, overwrite: bool, as_json: bool) -> None:
    with progress_bars() as progress:
        facts = inspect_dataset(dataset, binary=binary, progress=progress)
    if out:
        from landshift.datasets.plots import save_plots

        save_plots(facts, out.expanduser(), overwrite=overwrite)
    for warning in facts.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(facts.as_json())
        return
    first = facts.surveys[0].files.examples[0]
    say_facts(
        f"Data set: {dataset.folder}",
        {
            "First pair": f"{first.before} and {first.after}",
            "Its label": str(first.label or ""),
            "Bands": ", ".join(facts.bands),
            "Pixel size": f"{facts.pixel_size_m:.3g} m" if facts.pixel_size_m else "unknown",
            "Classes": ", ".join(facts.surveys[0].coding.classes),
        },
    )
    say("")
    for survey in facts.surveys:
        say(survey.describe())
    if (spread := sum(map(pairs_by_change, facts.surveys[1:]), pairs_by_change(facts.surveys[0]))).sum() > 1:
        _say_bars("Pairs by their share of change", dict(zip(SHARE_BINS, spread.tolist(), strict=True)))
    if captions := facts.captions:
        sentences = f"{counted(captions.lengths.total(), 'caption')} of {counted(captions.pairs, 'pair')}"
        lengths = {str(length): count for length, count in sorted(captions.lengths.items())}
        _say_bars(f"{sentences}, by their count of words (mean {captions.mean_length:.1f})", lengths)
        _say_bars(f"The commonest of {counted(len(captions.words), 'word')}", captions.commonest)
    say(f"\nPlots: {out}" if out else "\nAdd -o FILE.png for the plots as a picture.")


def _say_bars(title: str, counts: Mapping[str, int]) -> None:
    most = max(counts.values(), default=0)
    bars = {
        name: f"{count:>{len(f'{most:,}')},} {'#' * -(-count * _BAR_COLUMNS // most)}" for name, count in counts.items()
    }
    say_facts(f"\n{title}", {name: bar.rstrip() for name, bar in bars.items()})
