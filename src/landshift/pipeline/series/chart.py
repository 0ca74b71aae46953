"""Hectares over time, as a PNG and as a table."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from landshift.analysis.classes import ChangeClass
from landshift.analysis.sentence import figure
from landshift.pipeline.series.dating import Period
from landshift.pipeline.series.record import Extent, SeriesSummary
from landshift.results.zones_table import column_name
from landshift.tables import write_table

_MOST_DATES_LABELLED = 12
_INK = "#1b2420"


def date_legend(periods: Sequence[Period]) -> list[ChangeClass]:
    """Each date's number and colour: blue for early change, through red, to yellow for the latest."""
    colours = colormaps["plasma"](np.linspace(0.08, 0.95, len(periods) - 1))
    names = ["#ecece8", *map(to_hex, colours)]
    return [ChangeClass(number, period.label, names[number]) for number, period in enumerate(periods)]


def draw_chart(summary: SeriesSummary, periods: Sequence[Period]) -> bytes:
    dates, unit = summary.dates, "pixels" if summary.changed_ha is None else "hectares"
    days, places = date2num([period.middle for period in periods]), np.arange(1, len(dates))
    chart = Figure((10, 4.2), 130, layout="constrained")
    total, new = chart.subplots(1, 2)
    below = np.zeros(len(dates))
    for position, item in enumerate(summary.classes):
        if item.px:
            sizes = np.array([Extent(px=d.classes[position].px, ha=d.classes[position].ha).size for d in dates])
            bottom, top = below.cumsum(), (below + sizes).cumsum()
            total.fill_between(days, bottom, top, color=item.colour, linewidth=0, alpha=0.85, label=item.name)
            new.bar(places, sizes[1:], 0.7, below[1:], color=item.colour, alpha=0.85)
            below += sizes
    total.plot(days, below.cumsum(), "o-", color=_INK, markersize=4, linewidth=1, clip_on=False)
    if any(date.after_gap.px for date in dates):
        at_most = [date.cumulative_at_most.size for date in dates]
        total.plot(days, at_most, "--", color=_INK, linewidth=1, label="if hidden ground changed at the earliest")
    total.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    total.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    every = -(-len(places) // _MOST_DATES_LABELLED)
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len(places) > 4 else {}
    new.set_xticks(places[::every], [date.date for date in dates[1::every]], **slant)
    new.set_xlim(0.4, len(places) + 0.6)
    for place in places if every == 1 else ():
        new.annotate(figure(below[place]), (place, below[place]), (0, 3), textcoords="offset points", ha="center")
    for axes, title, most in ((total, "Changed so far", below.sum()), (new, "First seen on each date", below.max())):
        axes.set_title(f"{title}, in {unit}", loc="left")
        axes.set_ylim(0, 1.1 * most or 1)
        axes.yaxis.set_major_formatter(lambda size, _: figure(size))
        axes.spines[["top", "right"]].set_visible(False)
    if summary.changed_px:
        for text in chart.legend(loc="outside lower center", ncols=4, frameon=False).get_texts():
            text.set_parse_math(False)
    chart.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


def write_dates(path: Path, summary: SeriesSummary) -> None:
    """In pixels where the hectares are unknown."""
    unit = "px" if summary.changed_ha is None else "ha"
    extents = ("new", "after_gap", "cumulative", "cumulative_at_most", "not_compared")
    names = [*extents, *(column_name(item.name) for item in summary.classes)]
    rows: list[list[object]] = [["date", "value", *(f"{name}_{unit}" for name in names), "image"]]
    for date in summary.dates:
        parts = [*(getattr(date, name) for name in extents), *date.classes]
        rows.append([date.date, date.value, *(part and round(getattr(part, unit), 6) for part in parts), date.path])
    write_table(path, rows)
