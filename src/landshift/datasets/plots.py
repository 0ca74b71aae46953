"""A data set's figures as one picture."""

import io
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from landshift.datasets.inspection import SHARE_BINS, CaptionFacts, DatasetFacts, pairs_by_change
from landshift.errors import SettingError
from landshift.results.staging import refuse_to_replace_file, write_whole

_COLOUR = "#1f5c45"


@mpl.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def save_plots(facts: DatasetFacts, out: Path, *, overwrite: bool) -> None:
    if out.suffix.lower() != ".png":
        raise SettingError(f"{out} must be a .png file. Change -o.")
    refuse_to_replace_file(out, overwrite=overwrite)
    rows = 2 if facts.captions else 1
    figure = Figure(figsize=(12, 4 * rows), dpi=110, layout="constrained")
    figure.suptitle(facts.surveys[0].files.dataset.resolve().name)
    axes = figure.subplots(rows, 2, squeeze=False)
    spread = {survey.files.name: pairs_by_change(survey).tolist() for survey in facts.surveys}
    _grouped(axes[0, 0], SHARE_BINS, spread)
    axes[0, 0].set(title="Change in each pair", xlabel="Share of the labelled pixels", ylabel="Pairs")
    axes[0, 0].yaxis.set_major_locator(MaxNLocator(integer=True))
    shares = {survey.files.name: [100 * share for share in survey.shares.values()][1:] for survey in facts.surveys}
    _grouped(axes[0, 1], facts.surveys[0].coding.classes[1:], shares)
    axes[0, 1].set(title="Classes of change", ylabel="% of the labelled pixels")
    if facts.captions:
        _captions(axes[1, 0], axes[1, 1], facts.captions)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_whole(out, picture.getvalue())


def _grouped(axes: Axes, names: tuple[str, ...], by_split: dict[str, list[float]]) -> None:
    width, places = 0.8 / len(by_split), np.arange(len(names))
    for position, (split, heights) in enumerate(by_split.items()):
        axes.bar(places + (position + 0.5) * width - 0.4, heights, width, label=split)
    axes.set_xticks(places, names, fontsize="small")
    axes.margins(x=0.6 / len(names) ** 2 + 0.02)
    axes.legend(frameon=False)


def _captions(lengths: Axes, words: Axes, captions: CaptionFacts) -> None:
    lengths.bar(list(captions.lengths), list(captions.lengths.values()), color=_COLOUR)
    lengths.set(title=f"Caption lengths (mean {captions.mean_length:.1f})", xlabel="Words", ylabel="Sentences")
    lengths.xaxis.set_major_locator(MaxNLocator(integer=True))
    words.barh(list(captions.commonest), list(captions.commonest.values()), color=_COLOUR)
    words.invert_yaxis()
    words.tick_params(axis="y", labelsize="small")
    words.set(title=f"The commonest of {len(captions.words):,} words", xlabel="Uses")
