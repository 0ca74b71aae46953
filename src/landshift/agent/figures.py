"""Drawing with Matplotlib. The scene's pictures are the report's, so the images need not be at hand."""

import base64
import re
from collections.abc import Mapping

import cv2
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from landshift.agent.survey import Survey
from landshift.agent.tools.selection import Chosen
from landshift.agent.units import Units, written
from landshift.analysis.classes import PALETTE
from landshift.analysis.sentence import capitalised
from landshift.errors import ResultError
from landshift.imagery.ground import east_and_north
from landshift.results.pictures import is_mirrored

_SIDE_INCHES, _DPI = 9, 100
_OUTLINE = "#00ffff"
_MOST_OUTLINED = 5000
_LONGEST_LABEL = 40


def scene(survey: Survey, picture: str, outlined: Chosen | None) -> Figure:
    before, after, overlay = (_from_report(survey, alt) for alt in ("earlier image", "later image", "change map"))
    panels = {
        "overlay": {"": [after, overlay]},
        "mask": {"": [overlay]},
        "dates": {"Before": [before], "After": [after], "Change": [after, overlay]},
    }[picture]
    (top, bottom), (left, right) = survey.frame.ranges
    across, down = np.hypot(*east_and_north(survey.grid)) if survey.grid.placed else (1, 1)
    tall = float(np.clip(survey.frame.height * down / (survey.frame.width * across), 0.3, 1.5))
    side = _SIDE_INCHES if len(panels) == 1 else _SIDE_INCHES * 0.6
    figure = Figure((side * len(panels), side * tall + 0.8), _DPI, layout="constrained")
    rows = (top, bottom) if is_mirrored(survey.grid) else (bottom, top)
    for axes, (title, layers) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for layer in layers:
            axes.imshow(layer, extent=(left, right, *rows), aspect=down / across, interpolation="nearest")
        axes.set(title=title, xticks=[], yticks=[], facecolor="black")
        if outlined and title != "Before":
            _outline(axes, outlined)
    keys = [Patch(color=item.colour, label=item.name) for item in survey.summary.classes if item.px]
    keys += [Patch(facecolor="#969696", hatch="//", label="not observed")] * bool(survey.summary.unobserved_px)
    keys += [Patch(edgecolor=_OUTLINE, facecolor="black", label=outlined.label)] if outlined else []
    if keys:
        legend = figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def bars(sizes: Mapping[str, float], units: Units, title: str) -> Figure:
    figure, axes = _chart(title, 1.4 + 0.4 * len(sizes))
    drawn = axes.barh(range(len(sizes)), list(map(units.value, sizes.values())), color=PALETTE[1])
    axes.bar_label(drawn, list(map(units, sizes.values())), padding=4)
    axes.set_yticks(range(len(sizes)), [name[:_LONGEST_LABEL] for name in sizes], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.18)
    axes.set(xlabel=_axis_name(units), xlim=(0, None))
    return figure


def histogram(sizes: np.ndarray, units: Units, title: str) -> Figure:
    figure, axes = _chart(title, 4.5)
    values = sizes * units.value(1)
    axes.hist(values, np.geomspace(values.min() / 1.2, values.max() * 1.2, 21), color=PALETTE[1], edgecolor="white")
    axes.set(xscale="log", xlabel=_axis_name(units), ylabel="Patches")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return figure


def _chart(title: str, height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure((8, height_inches), _DPI, layout="constrained")
    axes = figure.subplots()
    axes.set_title(capitalised(title), loc="left", parse_math=False, wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _axis_name(units: Units) -> str:
    return f"Area in {written(2, units.area).partition(' ')[2]}"


def _outline(axes: Axes, chosen: Chosen) -> None:
    shapes = chosen.ground.survey.outlines[chosen.positions[:_MOST_OUTLINED]]
    rings = shapely.get_exterior_ring(shapely.get_parts(shapes))
    axes.add_collection(LineCollection(list(map(shapely.get_coordinates, rings)), colors=_OUTLINE), autolim=False)


def _from_report(survey: Survey, alt: str) -> np.ndarray:
    """As red, green, blue and perhaps alpha, at about the size at which it is drawn."""
    path = survey.result.report_path
    found = re.search(rf'src="data:image/\w+;base64,([\w+/=]+)" alt="The {alt}"'.encode(), path.read_bytes())
    picture = found and cv2.imdecode(np.frombuffer(base64.b64decode(found[1]), np.uint8), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise ResultError(f"{path} has lost its pictures. Run detect again with --overwrite.")
    scale = min(_SIDE_INCHES * _DPI / max(picture.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGRA2RGBA if small.shape[2] == 4 else cv2.COLOR_BGR2RGB)
