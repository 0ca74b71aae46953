"""The middle of the page: the map with its tools, or a welcome."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from nicegui import html, ui
from nicegui.events import GenericEventArguments

from landshift.errors import LandshiftError
from landshift.results.pictures import as_shown, is_mirrored
from landshift.web.desk import Desk, Shown
from landshift.web.layer import FINEST_ZOOM
from landshift.web.order import CLICKED_MODEL, DATES
from landshift.web.pages.frame import button, icon_button, swatch

Follow = Callable[[Future[None] | None], Awaitable[None]]
"""Shows the desk as it is, waits for the job if there is one, and shows it again."""

_MOST_CORNERS = 1000
_HINTS = {
    "drawing": "Click the corners of your area.",
    "pointing": "Click a changed object, on the date that shows it, to find its like.",
}


class SceneMap(ui.element, component="scene_map.js"):
    pass


class Stage:
    def __init__(self, desk: Desk, follow: Follow) -> None:
        self._desk, self._follow, self._mode = desk, follow, ""
        self._map: SceneMap | None = None
        self._box = html.div().classes("view")
        with html.div().classes("tools") as self._tools:
            icon_button("fit_screen", "Show the whole scene", lambda: self._call("fit"))
            icon_button("pentagon", "Draw an area of interest", lambda: self.set_mode("drawing"))
            icon_button("ads_click", "Click objects for AnyChange", lambda: self.set_mode("pointing"))
        with html.div().classes("hint") as self._hint:
            self._hint_text = ui.label()
            button("Done", self._done, "flat dense").props("color=white")
        with html.div().classes("legend") as self._legend:
            self._keys = html.div()
            self._switch = ui.switch("Show the map", value=True, on_change=self.mark).props("dense size=sm")

    def show(self, shown: Shown | None) -> None:
        self._tools.visible = shown is not None
        self._legend.visible = shown is not None and shown.layer is not None
        if shown is None:
            self._box.clear()
            self._map, self._mode = None, ""
        else:
            self._show_scene(shown)
        self.mark()

    def mark(self) -> None:
        """Bring what is drawn over the map up to date."""
        self._hint.visible, self._hint_text.text = bool(self._mode), _HINTS.get(self._mode, "")
        if self._map is not None:
            order = self._desk.order
            clicks = [[row, col] for row, col, _ in order.clicks if order.model == CLICKED_MODEL]
            marks = {"mode": self._mode, "drawn": order.drawn, "clicks": clicks, "shows-change": self._switch.value}
            # NiceGUI sends any assignment to the browser, changed or not.
            if any(self._map.props.get(name) != value for name, value in marks.items()):
                self._map.props.update(marks)

    def set_mode(self, mode: str) -> None:
        self._mode = "" if mode == self._mode else mode
        self.mark()

    async def zoom_to(self, number: int) -> None:
        if (layer := self._desk.layer) and (rings := await asyncio.to_thread(layer.outline, number)):
            self._call("showRegion", rings)

    def _show_scene(self, shown: Shown) -> None:
        backdrop, layer = shown.backdrop, shown.layer
        grid, tiles = layer.grid if layer else backdrop.grid, f"/tabs/{self._desk.key}/tiles"
        if self._map is None:
            with self._box:
                self._map = SceneMap().on("picked", self._picked).on("outlined", self._outlined)
        metres, squash, north = as_shown(grid)
        self._map.props["change"] = layer and f"{tiles}/{layer.id}"
        self._map.props["scene"] = {
            "tiles": f"{tiles}/{backdrop.id}",
            "width": grid.width,
            "height": grid.height,
            "metres": metres,
            "squash": squash,
            "north": north,
            "mirrored": is_mirrored(grid),
            "finest": FINEST_ZOOM,
            "labels": [
                " · ".join(filter(None, [date.title(), when]))
                for date, when in zip(DATES, backdrop.labels, strict=True)
            ],
        }
        if layer:
            summary = layer.result.summary
            keys: dict[str, str | None] = {item.name: item.colour for item in summary.classes if item.px}
            with self._keys.clear():
                for name, colour in (keys | ({"not observed": None} if summary.unobserved_px else {})).items():
                    with html.span():
                        swatch(colour)
                        html.span(name)

    def _call(self, method: str, *arguments: object) -> None:
        if self._map is not None:
            self._map.run_method(method, *arguments)

    def _done(self) -> None:
        if self._mode == "drawing":
            self._call("finish")
        else:
            self.set_mode("")

    async def _picked(self, event: GenericEventArguments) -> None:
        row, col, date = event.args
        order = self._desk.order
        if order.model != CLICKED_MODEL:
            order.model, order.settings = CLICKED_MODEL, {}
        await self._follow(self._desk.click(float(row), float(col), str(date)))

    async def _outlined(self, event: GenericEventArguments) -> None:
        desk, self._mode = self._desk, ""
        corners = [[float(row), float(col)] for row, col in event.args["corners"][:_MOST_CORNERS]]
        if desk.shown and len(corners) > 2 and all(math.isfinite(sum(corner)) for corner in corners):
            try:
                desk.order.draw(corners, desk.shown.backdrop.grid, desk.workspace)
            except LandshiftError as error:
                desk.problem = str(error)
        await self._follow(None)
