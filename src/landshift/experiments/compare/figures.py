"""The papers' figures: panels, precision against recall, bars, and score against the share of labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from landshift.evaluation.error_maps import date_pictures
from landshift.evaluation.metrics import precision_recall
from landshift.experiments.compare.scoring import PANEL_PX, Course
from landshift.experiments.compare.study import FRACTION, Variant
from landshift.experiments.compare.table import TITLES, Comparison, Line

STEMS = r"bars|labels|precision-recall|panels-\d+-\d+"
"""Of the files that `draw_figures` may give."""
_MODELS_ACROSS = 6


def draw_figures(found: Comparison, courses: Sequence[Course]) -> Iterator[tuple[str, str, Figure]]:
    """Each with its file's stem and its caption."""
    metric = found.study.metrics[0]
    yield "bars", f"{TITLES[metric]}; whiskers are the standard deviation over seeds.", _bars(found, metric)
    if any(FRACTION in line.variant.point for line in found.lines):
        yield "labels", f"{TITLES[metric]} against the share of the labels.", _by_share(found, metric)
    if any(one.histogram for line in found.lines for each in line.scored.values() for one in each):
        yield "precision-recall", "Precision against recall, for the first seed; dots are as scored.", _curves(found)
    for number, course in enumerate(courses, 1):
        mapped = [
            line
            for line in found.lines
            if any((one.folder / "errors0.png").exists() for one in line.scored[course.name])
        ]
        for start in range(0, len(mapped), _MODELS_ACROSS):
            caption = f"{course.name}, from much change to little. False alarms are red, and misses green."
            yield (
                f"panels-{number}-{start // _MODELS_ACROSS + 1}",
                caption,
                _panels(course, mapped[start:][:_MODELS_ACROSS]),
            )


def _across(found: Comparison, height: float, **shared: Any) -> tuple[Figure, dict[str, Any]]:
    figure = Figure(figsize=(3 + 4 * len(found.datasets), height), layout="constrained")
    panels = dict(zip(found.datasets, figure.subplots(1, len(found.datasets), squeeze=False, **shared)[0], strict=True))
    for dataset, axes in panels.items():
        axes.set_title(dataset)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    return figure, panels


def _label(line: Line) -> str:
    return f"{line.variant.row.group}: {line.variant.name}" if line.variant.row.group else line.variant.name


def _bars(found: Comparison, metric: str) -> Figure:
    figure, panels = _across(found, 1 + 0.3 * len(found.lines), sharey=True)
    for dataset, axes in panels.items():
        means, deviations = np.array([line.summary(dataset, metric) for line in found.lines], float).T
        bars = axes.barh(range(len(means)), np.nan_to_num(means), xerr=np.nan_to_num(deviations), color="#1f5c45")
        axes.bar_label(bars, ["" if np.isnan(mean) else f"{mean:.3f}" for mean in means], padding=3, fontsize=8)
        axes.set_yticks(range(len(means)), map(_label, found.lines))
        axes.set(xlabel=TITLES[metric], ylim=(len(means) - 0.5, -0.5), xmargin=0.14)
    return figure


def _by_share(found: Comparison, metric: str) -> Figure:
    series: dict[str, list[Line]] = {}
    for line in found.lines:
        if FRACTION in (point := line.variant.point):
            others = {key: value for key, value in point.items() if key != FRACTION}
            series.setdefault(Variant(row=line.variant.row, point=others).name, []).append(line)
    figure, panels = _across(found, 4, sharey=True)
    for dataset, axes in panels.items():
        for name, lines in series.items():
            points = sorted((100 * line.variant.point[FRACTION], *line.summary(dataset, metric)) for line in lines)
            shares, means, deviations = np.array(points, float).T
            axes.errorbar(shares, means, np.nan_to_num(deviations), marker="o", capsize=3, label=name)
        for line in found.lines:
            if not line.variant.row.trained and (mean := line.summary(dataset, metric)[0]) is not None:
                axes.plot([0, 100], [mean, mean], "--", label=line.variant.name)
        axes.set(xlabel="% of the training labels", ylabel=TITLES[metric])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def _curves(found: Comparison) -> Figure:
    figure, panels = _across(found, max(4.2, 0.2 * len(found.lines)), sharey=True)
    handles = {}
    for dataset, axes in panels.items():
        for number, line in enumerate(found.lines):
            for one in line.scored[dataset][:1]:
                style = {"color": f"C{number % 10}", "linestyle": ("-", "--", ":", "-.")[number // 10 % 4]}
                if one.histogram:
                    curve = precision_recall(np.array(one.histogram))
                    axes.plot(*(curve[key][curve["recall"] > 0] for key in ("recall", "precision")), **style)
                if "recall" in one.scores:
                    (handles[_label(line)],) = axes.plot(
                        one.scores["recall"], one.scores["precision"], marker="o", **style
                    )
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    figure.legend(handles.values(), handles.keys(), loc="outside right upper", frameon=False, fontsize=8)
    return figure


def _panels(course: Course, lines: Sequence[Line]) -> Figure:
    titles, folders = (
        ["Before", "After", "Truth", *map(_label, lines)],
        [line.scored[course.name][0].folder for line in lines],
    )
    figure = Figure(figsize=(2 * len(titles), 2 * len(course.shown) + 0.5), layout="constrained")
    grid = figure.subplots(len(course.shown), len(titles), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for position, (example, row) in enumerate(zip(course.shown, grid, strict=True)):
        files = [folders[0] / f"truth{position}.png", *(folder / f"errors{position}.png" for folder in folders)]
        maps = [cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB) for file in files]
        for axes, picture in zip(row, [*date_pictures(course.bench.files, example, PANEL_PX), *maps], strict=True):
            axes.imshow(picture)
        row[0].set_ylabel(example.name, fontsize=8)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title.replace(", ", ",\n").replace(": ", ":\n"), fontsize=9)
    return figure
