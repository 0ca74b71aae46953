"""The panels that tell what the map shows: its figures, threshold and files, and its regions."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

from nicegui import html, ui

from landshift.analysis.sentence import Amount, capitalised, counted, percent
from landshift.results import result as files
from landshift.results.estimate import stored_estimate
from landshift.results.kept import has_kept
from landshift.results.rasters import SCORE_STEPS
from landshift.web.desk import Desk
from landshift.web.layer import Layer
from landshift.web.pages.frame import in_page_words, swatch
from landshift.web.pages.stage import Follow
from landshift.web.routes import GEOJSON_FILE

_DOWNLOADS = {
    files.REPORT_FILE: "Report",
    files.CHANGE_FILE: "Change map",
    files.REGIONS_FILE: "Regions",
    files.ZONES_FILE: "Table of zones",
    files.AOI_FILE: "Area of interest",
    files.SCORE_FILE: "Scores",
    files.SUMMARY_FILE: "All figures",
}
_NO_MAP = "Nothing is mapped yet."


class Findings:
    def __init__(self, desk: Desk, follow: Follow) -> None:
        self._desk, self._follow = desk, follow
        self._figures = html.div().classes("stack")
        # It is never rebuilt, so that it keeps the keyboard's focus.
        with html.div() as self._threshold:
            with html.div().classes("line"):
                ui.label("Threshold").classes("kicker")
                value = ui.label()
            self._slider = ui.slider(min=1 / SCORE_STEPS, max=1, step=1 / SCORE_STEPS, value=0.5)
            self._slider.props('aria-label="Threshold" dense').on("change", lambda event: self._slid(event.args))
            value.bind_text_from(self._slider, "value", lambda threshold: f"{threshold:.3g}")
            self._about_threshold = ui.label().classes("small")
        self._rest = html.div().classes("stack")

    def show(self, layer: Layer | None) -> None:
        self._threshold.visible = layer is not None
        self._rest.clear()
        with self._figures.clear():
            if layer is None:
                ui.label(_NO_MAP).classes("small")
                return
            self._show_figures(layer)
        shown = self._desk.shown
        self._slider.enabled = movable = has_kept(layer.result) and bool(shown and shown.backdrop.pair)
        self._about_threshold.text = (
            "Lower finds more, with more false alarms. Every figure and file follows."
            if movable
            else "To move it, map the change again with the images in this folder."
        )
        with self._rest:
            self._show_rest(layer)

    def settle(self) -> None:
        """Put the slider where the map is, after a move that was cancelled or failed too."""
        if layer := self._desk.layer:
            self._slider.value = layer.result.summary.model.threshold

    async def _slid(self, threshold: float) -> None:
        await self._follow(self._desk.set_threshold(round(float(threshold) * SCORE_STEPS) / SCORE_STEPS))

    def _show_figures(self, layer: Layer) -> None:
        s = layer.result.summary
        html.p(s.caption).classes("lead")
        figures = [
            (Amount("", s.changed_px, s.changed_ha), "changed"),
            (percent(s.changed_percent), "of the observed area"),
            (f"{s.regions:,}", "patch" if s.regions == 1 else "patches"),
            (Amount("", s.unobserved_px, s.unobserved_ha), "not observed"),
        ]
        with html.div().classes("figures"):
            for amount, meaning in figures:
                with html.div():
                    html.b(str(amount))
                    html.span(meaning)

    def _show_rest(self, layer: Layer) -> None:
        desk, result, s = self._desk, layer.result, layer.result.summary
        if len(classes := [item for item in s.classes if item.px]) > 1:
            with html.div():
                for item in classes:
                    with html.div().classes("line ruled"):
                        with html.span():
                            swatch(item.colour)
                            html.span(capitalised(item.name))
                        html.span(str(Amount("", item.px, item.ha)))
        if found := stored_estimate(result):
            html.p(found.caption).classes("notice")
        address = f"/check?{urlencode({'result': desk.workspace.name_of(result.folder)})}"
        html.a("Check it with a sample, for an area with a 95% interval", href=address).classes("small")
        if s.warnings:
            with html.ul().classes("cautions"):
                for warning in s.warnings:
                    html.li(in_page_words(warning, desk))
        with html.div():
            ui.label("Downloads").classes("kicker")
            for name in (name for name in _DOWNLOADS if name in s.files):
                _download(_DOWNLOADS[name], name, desk.offer(result.folder / name))
            if s.grid.crs:
                _download("For web maps", GEOJSON_FILE, f"/tabs/{desk.key}/regions/{layer.id}")
        ui.label(f"Model: {s.model.name} ({s.model.licence}). {s.model.sees}").classes("small")
        ui.label(f"Kept in {desk.workspace.name_of(result.folder)}").classes("small")


def _download(title: str, name: str, address: str) -> None:
    with html.a(href=address, download=name).classes("line ruled download"):
        html.span(title)
        html.small(name)
        ui.icon("download")


def show_regions(layer: Layer | None, zoom_to: Callable[[int], Awaitable[None]]) -> None:
    if layer is None or not layer.regions:
        ui.label("No patch changed." if layer else _NO_MAP).classes("small")
        return
    s = layer.result.summary
    several_classes = len({region.class_name for region in layer.regions}) > 1
    rows = [
        {
            "number": region.number,
            "area": str(Amount("", region.px, region.ha)),
            "what": capitalised(region.class_name if several_classes else region.place),
            "score": f"{region.score:.2f}",
        }
        for region in layer.regions
    ]
    # Regions are numbered by area, so that column needs no sorting of its own.
    columns: list[dict[str, Any]] = [
        {"name": "number", "label": "No.", "align": "left", "sortable": True},
        {"name": "what", "label": "Class" if several_classes else "Place", "align": "left", "sortable": True},
        {"name": "area", "label": "Area"},
        {"name": "score", "label": "Score", "sortable": True},
    ]
    which = counted(s.regions, "patch") if len(rows) == s.regions else f"The {len(rows)} largest of {s.regions:,}"
    ui.label(f"{which}. Click one to see it.").classes("small")
    table = ui.table(
        rows=rows, columns=[one | {"field": one["name"]} for one in columns], row_key="number", pagination=15
    )
    table.props("flat dense :rows-per-page-options=[15]").classes("regions")
    table.on("rowClick", lambda event: zoom_to(int(event.args[1]["number"])), [[], ["number"], None])
