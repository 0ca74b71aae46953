"""The page on which a map is checked: draw or open a sample, label its points, and read the estimate."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from nicegui import html, ui

from landshift.assessment.sample import Sample, sample
from landshift.datasets.listing import is_result
from landshift.results.estimate import Estimate
from landshift.results.pictures import as_shown
from landshift.results.report import period
from landshift.results.result import Result
from landshift.web.checking import REACH_PX, Checking
from landshift.web.desk import Desk
from landshift.web.pages import picker
from landshift.web.pages.frame import Steps, button, icon_button, in_page_words


class Labeller(ui.element, component="labeller.js"):
    pass


class CheckPage:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._result: Result | None = None
        self._drawn: Sample | None = None
        self._labels: list[str] = []
        with html.main().classes("captions check"):
            self._head = html.div().classes("stack")
            self._steps = Steps(desk)
            self._body = html.div().classes("stack")
            self._outcome = html.div().classes("stack")

    async def begin(self, result: str | None, points: str | None) -> None:
        """With what the address names; else with the tab's own work, its map, or the folder if that is a result."""
        desk = self._desk

        def resume() -> None:
            work, shown = desk.checking, desk.layer.result if desk.layer else None
            name = result or ("." if not (work or shown) and is_result(desk.workspace.folder) else None)
            self._result = desk.workspace.result(name) if name else work.result if work else shown
            if points and self._result:
                self._open(desk.workspace.path(points))
            elif work and self._result and work.result.folder == self._result.folder:
                self._labels = work.labels()
            else:
                desk.check(None)

        if not await self._steps.take(resume):
            desk.check(None)
        self._show()

    async def _do(self, step: Callable[[], object]) -> None:
        if await self._steps.take(step):
            self._show()

    def _open(self, file: Path) -> None:
        assert self._result is not None
        self._desk.check(work := Checking(self._desk.workspace, self._result, file))
        self._labels = work.labels()

    def _draw(self, points: float | None, per_zone: bool) -> None:
        assert self._result is not None
        workspace, folder = self._desk.workspace, self._result.folder
        names = (folder / f"points{f'-{number}' * (number > 1)}.csv" for number in count(1))
        file = workspace.path(next(name for name in names if not name.exists()))
        with workspace.confined():
            drawn = sample(self._result, file, points=None if points is None else round(points), per_zone=per_zone)
        self._open(file)
        self._drawn = drawn

    async def _choose_result(self) -> None:
        if name := await picker.pick(self._desk.workspace, "The result to check", picker.RESULT):
            await self._do(lambda: setattr(self, "_result", self._desk.workspace.result(name)))

    async def _choose_points(self) -> None:
        if name := await picker.pick(self._desk.workspace, "A file of points", picker.TABLE):
            await self._do(lambda: self._open(self._desk.workspace.path(name)))

    def _show(self) -> None:
        self._body.clear()
        self._outcome.clear()
        work = self._desk.checking
        with self._head.clear():
            if work is None:
                html.h1("Check a map")
                html.p(
                    "Counted pixels include the map's errors. Label a random sample of points from the images alone, "
                    "and you get an area with a 95% interval that can be cited."
                ).classes("lead")
        with self._body:
            self._show_start() if work is None else self._show_points(work)

    def _show_start(self) -> None:
        if (result := self._result) is None:
            button("Choose a result", self._choose_result, "unelevated", "folder_open").classes("self-start")
            return
        with html.div().classes("line ruled"):
            html.h2(result.folder.name)
            icon_button("folder_open", "Choose another result", self._choose_result)
        earlier = [file for file in sorted(result.folder.glob("points*.csv")) if self._desk.workspace.holds(file)]
        with html.div().classes("row"):
            for file in earlier:
                button(f"Go on with {file.name}", lambda file=file: self._do(lambda: self._open(file)), "unelevated")
            button("Open a file of points", self._choose_points, icon="folder_open")
        with html.div().classes("row"):
            points = ui.number("Points", placeholder="as proposed").props("dense outlined stack-label")
            per_zone = ui.switch("For each zone")
            per_zone.visible = result.summary.inputs.zones is not None
            kind = "outline" if earlier else "unelevated"
            button("Draw a sample", lambda: self._do(lambda: self._draw(points.value, bool(per_zone.value))), kind)

    def _show_points(self, work: Checking) -> None:
        desk, inputs = self._desk, work.result.summary.inputs
        with html.div().classes("line"):
            html.h2(f"Checking {work.result.folder.name}")
            button("Estimate the area", self._estimate)
            icon_button("close", "Close this file", lambda: self._do(lambda: desk.check(None)))
        metres_across, squash, _ = as_shown(work.pair.grid)
        labeller = Labeller().on("finished", self._estimate)
        labeller.props.update(
            url=f"/tabs/{desk.key}/points/{work.id}",
            choices=work.choices,
            saved=self._labels,
            dates=[period(image.dates) for image in (inputs.before, inputs.after)],
            reach=REACH_PX,
            metres=metres_across,
            squash=squash,
        )
        finds = work.result.summary.model.finds.replace("spectral change", "change of the land")
        said = [f"Judge the marked pixel alone, and only for {finds}."]
        said += [f"Each label is saved at once in {desk.workspace.name_of(work.file)}."]
        if (drawn := self._drawn) and Path(drawn.file) == work.file:
            said += [f"All of them take about {drawn.time}."]
            said += [f"Expect a margin of {drawn.expected[0].margin}."] * (drawn.expected[0].zone is None)
        ui.label(" ".join([*said, "You can stop at any point, for a wider interval."])).classes("small")

    async def _estimate(self) -> None:
        found: list[Estimate] = []
        if (work := self._desk.checking) is None:
            return
        self._outcome.clear()
        if await self._steps.take(lambda: found.append(work.estimate())):
            with self._outcome:
                self._show_estimate(found[0], work)
            self._outcome.run_method("scrollIntoView", {"behavior": "smooth"})

    def _show_estimate(self, found: Estimate, work: Checking) -> None:
        html.h2("The estimate")
        html.p(found.caption).classes("lead")
        for header, *rows in [found.table, *[found.zone_table] * bool(found.zones)]:
            with html.div().classes("scroll"), html.table().classes("estimate"):
                for cells, cell in [(header, html.th), *((row, html.td) for row in rows)]:
                    with html.tr():
                        for text in cells:
                            cell(text)
        ui.label(f"Overall accuracy is {found.overall}. {found.method}").classes("small")
        if found.warnings:
            with html.ul().classes("cautions"):
                for warning in found.warnings:
                    html.li(in_page_words(warning, self._desk))
        with html.div().classes("row"):
            for title, path in (("Report", work.result.report_path), ("Labelled points", work.file)):
                with html.a(href=self._desk.offer(path), download=path.name).classes("line download"):
                    html.span(title)
                    ui.icon("download")
