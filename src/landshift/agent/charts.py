"""Charts, as PNGs."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from landshift.agent.units import Units, written
from landshift.analysis.classes import PALETTE
from landshift.analysis.sentence import capitalised

_DPI = 100
_LONGEST_LABEL = 40


def bars(sizes: Mapping[str, float], units: Units, title: str) -> bytes:
    figure, axes = _chart(title, 1.4 + 0.4 * len(sizes))
    drawn = axes.barh(range(len(sizes)), list(map(units.value, sizes.values())), color=PALETTE[1])
    axes.bar_label(drawn, list(map(units, sizes.values())), padding=4)
    axes.set_yticks(range(len(sizes)), [name[:_LONGEST_LABEL] for name in sizes], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.18)
    axes.set(xlabel=_axis_name(units), xlim=(0, None))
    return _png(figure)


def histogram(sizes: np.ndarray, units: Units, title: str) -> bytes:
    figure, axes = _chart(title, 4.5)
    values = sizes * units.value(1)
    axes.hist(
        values, np.geomspace(values.min() / 1.2, values.max() * 1.2, 21).tolist(), color=PALETTE[1], edgecolor="white"
    )
    axes.set(xscale="log", xlabel=_axis_name(units), ylabel="Patches")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return _png(figure)


def _chart(title: str, height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure((8, height_inches), _DPI, layout="constrained")
    axes = figure.subplots()
    axes.set_title(capitalised(title), loc="left", parse_math=False, wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _axis_name(units: Units) -> str:
    return f"Area in {written(2, units.area).partition(' ')[2]}"


def _png(figure: Figure) -> bytes:
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()
