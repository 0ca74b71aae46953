"""The main page: its panels around the map, kept in step with the tab's desk."""

import asyncio
import time
from concurrent.futures import Future

from nicegui import html, ui

from landshift.datasets.listing import is_result
from landshift.web.desk import Desk, Shown
from landshift.web.pages.chat import Chat
from landshift.web.pages.findings import Findings, show_regions
from landshift.web.pages.frame import button, icon_button, in_page_words
from landshift.web.pages.setup import Setup
from landshift.web.pages.stage import Stage

_PANELS = ("Images", "Findings", "Regions", "Ask")
_LOOK_EVERY_S = 0.25


class MapPage:
    def __init__(self, desk: Desk, upload_limit_bytes: int) -> None:
        self._desk, self._was_busy, self._area = desk, True, desk.order.aoi
        self._shown: Shown | None = None
        with html.main().classes("desk") as self._page:
            with html.section().classes("stage"):
                self._stage = Stage(desk, self._follow)
                self._welcome = self._make_welcome()
                self._make_notices()
            with html.nav(role="tablist").classes("tabs"):
                self._tabs = {
                    name: html.button(name, role="tab").classes(name.lower()).on("click", lambda n=name: self._turn(n))
                    for name in _PANELS
                }
            with html.section().classes("panel images"):
                self._setup = Setup(desk, self._follow, upload_limit_bytes)
            with html.section().classes("panel findings"):
                self._findings = Findings(desk, self._follow)
            self._regions = html.section().classes("panel regions")
            with html.section().classes("panel ask"):
                self._chat = Chat(desk, self._follow)
        self._turn("Images")
        self._show(desk.shown)
        ui.timer(_LOOK_EVERY_S, self._look)

    def begin(self, result: str | None) -> None:
        """A new tab opens the result that its address names, or the folder itself if that is one."""
        desk = self._desk
        if desk.shown is None and not desk.jobs and (result or is_result(desk.workspace.folder)):
            job = desk.open(result or ".")
            ui.timer(0, lambda: self._follow(job), once=True)
        self._look()

    async def _follow(self, job: Future[None] | None) -> None:
        self._was_busy |= job is not None
        self._look()
        if job is not None:
            # A job goes on when its page is reloaded.
            await asyncio.shield(asyncio.wrap_future(job))
            self._look()

    def _look(self) -> None:
        if self._page.is_deleted:
            return
        desk = self._desk
        job = next(iter(desk.jobs), None)
        if (shown := desk.shown) is not self._shown:
            self._show(shown)
        if desk.order.aoi != self._area and desk.order.drawn:
            self._turn("Images")  # a drawn area takes effect with the next run
        if job is None and self._was_busy:
            self._findings.settle()
        self._was_busy, self._area = job is not None, desk.order.aoi
        self._setup.show()
        self._stage.mark()
        self._chat.show()
        self._welcome.visible = shown is None and job is None
        self._progress.visible = job is not None
        if job is not None:
            self._title.text = "Stopping" if job.cancelled.is_set() else job.title
            seconds = int(time.monotonic() - job.started)
            elapsed = f"{seconds // 60}:{seconds % 60:02}" if seconds else ""
            share = "" if job.share is None else f"{job.share:.0%}"
            self._step.text = " · ".join(filter(None, [job.stage, share, elapsed]))
            self._bar.value = round(job.share or 0, 2)
        self._problem.visible = desk.problem is not None
        self._problem_text.text = in_page_words(desk.problem or "", desk)

    def _show(self, shown: Shown | None) -> None:
        self._shown, layer = shown, shown.layer if shown else None
        self._stage.show(shown)
        self._findings.show(layer)
        with self._regions.clear():
            show_regions(layer, self._stage.zoom_to)
        if layer and self._panel == "Images":
            self._turn("Findings")

    def _turn(self, panel: str) -> None:
        self._panel = panel
        self._page.props["data-panel"] = panel.lower()
        for name, tab in self._tabs.items():
            tab.props["aria-selected"] = name == panel

    def _make_welcome(self) -> ui.element:
        with html.div().classes("welcome") as welcome:
            html.h1("What changed here?")
            html.p(
                "Give two satellite or aerial images of one place. "
                "You get a map of the change, its hectares, and answers to your questions."
            )
            button("Try a synthetic example", lambda: self._follow(self._desk.try_example()))
        return welcome

    def _make_notices(self) -> None:
        async def dismiss() -> None:
            self._desk.problem = None
            await self._follow(None)

        with html.div().classes("notices"):
            with html.div(role="status").classes("notice progress") as self._progress:
                with html.div():
                    self._title, self._step = ui.label().classes("title"), ui.label().classes("small")
                    self._bar = ui.linear_progress(show_value=False, size="4px").props("instant-feedback")
                button("Cancel", self._desk.cancel, "flat dense")
            with html.div(role="alert").classes("notice problem") as self._problem:
                self._problem_text = ui.label()
                icon_button("close", "Dismiss", dismiss)
