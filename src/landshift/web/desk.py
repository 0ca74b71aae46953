"""One browser tab's work. It outlives a reload, and no other tab can reach it."""

import logging
import secrets
import shutil
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landshift.agent.conversation import Conversation
from landshift.agent.session import Session
from landshift.agent.turn import Turn
from landshift.agent.workspace import Workspace
from landshift.errors import LandshiftError
from landshift.imagery.pairing import Reading, Source, open_pair
from landshift.pipeline.demo import draw_pair
from landshift.pipeline.detect import detect
from landshift.pipeline.remap import remap
from landshift.results.result import Result
from landshift.web.backdrop import Backdrop
from landshift.web.captioning import Captioning
from landshift.web.checking import Checking
from landshift.web.layer import Layer
from landshift.web.order import Order
from landshift.web.worker import Cancelled, Job, Worker

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

log = logging.getLogger("landshift")

PREVIEWING, _MAPPING = "Opening the images", "Mapping the change"


@dataclass(frozen=True, eq=False)
class Shown:
    """It is replaced whole, so that the map, the figures and the downloads are always of one result."""

    backdrop: Backdrop
    layer: Layer | None


class Desk:
    """Its jobs run one after another, on a thread of its own. Each public method that starts one returns at once."""

    def __init__(self, workspace: Workspace, endpoint: "Endpoint | None") -> None:
        self.workspace, self.key = workspace, secrets.token_urlsafe(18)
        self.order = Order()
        self.shown: Shown | None = None
        self.jobs: list[Job] = []
        self.said: list[Turn | str] = []
        """The conversation, with a note wherever the map was changed between its turns."""
        self.problem: str | None = None
        self.captioning: Captioning | None = None
        self.checking: Checking | None = None
        self.uploads: dict[str, Path] = {}
        self.offered: list[Path] = []
        self.seen = time.monotonic()
        self.conversation = Conversation(session := Session(workspace, endpoint=endpoint, run_detect=self._detect))
        self._session, self._worker, self._thread = session, Worker(workspace), ThreadPoolExecutor(1)
        self._draft: Result | None = None
        self._wanted_threshold = 0.0

    @property
    def layer(self) -> Layer | None:
        return self.shown.layer if self.shown else None

    def preview(self) -> Future[None]:
        """Show the chosen images, without a map."""
        return self._start(PREVIEWING, self._preview)

    def try_example(self) -> Future[None]:
        def work(job: Job) -> None:
            (folder := self.workspace.new_path("synthetic")).mkdir()
            before, after = map(self.workspace.name_of, draw_pair(folder))
            self.order = Order(before, after)
            self._preview(job)
            self._run(job, draft=False, notes=["These images are synthetic: they show no real place."])

        return self._start("Drawing an example", work)

    def open(self, name: str) -> Future[None]:
        def work(job: Job) -> None:
            result = self.workspace.result(name)
            self._show(result, job)
            self.order = Order.behind(result, self.workspace)

        return self._start("Opening the result", work)

    def run(self) -> Future[None]:
        return self._start(_MAPPING, lambda job: self._run(job, draft=False))

    def click(self, row: float, col: float, date: str) -> Future[None]:
        def work(job: Job) -> None:
            self.order.clicks.append(click := (row, col, date))
            try:
                self._run(job, draft=True)
            except BaseException:
                self.order.clicks.remove(click)
                raise

        return self._start("Finding change like that", work)

    def set_threshold(self, threshold: float) -> Future[None]:
        def work(job: Job) -> None:
            # A slider that has moved on since needs only its last place.
            if self.layer and threshold == self._wanted_threshold != self.layer.result.summary.model.threshold:
                out = self.workspace.new_path(f"{self.layer.result.summary.model.name}-at-{threshold * 100:.0f}")
                again = self._worker.run(job, remap, out, {"result": self.layer.result, "threshold": threshold})
                self._show(again, job, draft=True)

        self._wanted_threshold = threshold
        return self._start("Applying the threshold", work)

    def ask(self, question: str) -> Future[None]:
        def work(job: Job) -> None:
            self._session.progress = job.progress
            if self.shown and self.layer is None:
                self._session.use_pair(*self.order.images(self.workspace), **self._keywords())
            try:
                turn = self.conversation.ask(question)
            finally:
                self._follow_the_chat()
            self.said.append(turn)

        return self._start("Answering", work)

    def check(self, checking: Checking | None) -> None:
        earlier, self.checking = self.checking, checking
        if earlier:
            earlier.pair.close()
        # The slider's next move must not remove a map whose points are being labelled.
        if checking and self._draft and self._draft.folder == checking.result.folder:
            self._draft = None

    def cancel(self) -> None:
        for job in list(self.jobs):
            job.cancelled.set()

    def offer(self, path: Path) -> str:
        """The address of a file. Addresses name no path, so they can lead to no other file."""
        if path not in self.offered:
            self.offered.append(path)
        return f"/tabs/{self.key}/files/{self.offered.index(path)}"

    def rest(self) -> None:
        """Give back the process and the open files; both return when they are needed."""
        self._thread.submit(self._worker.stop)
        if self.shown:
            self.shown.backdrop.close()
        if self.checking:
            self.checking.pair.close()

    def close(self) -> None:
        self.cancel()
        self.rest()
        self._thread.shutdown()

    def _start(self, title: str, work: Callable[[Job], None]) -> Future[None]:
        def carry_out() -> None:
            try:
                job.check()
                with self.workspace.confined():
                    work(job)
            except Cancelled:
                pass
            except LandshiftError as error:
                self.problem = str(error)
            except Exception:
                log.exception("%s failed", title)
                self.problem = f"{title} failed, by a fault in landshift. The server's terminal has the details."
            finally:
                self.jobs.remove(job)

        # Large images take a while to show, which another pair or a run need not wait for.
        for earlier in list(self.jobs):
            if earlier.title == PREVIEWING and title in (PREVIEWING, _MAPPING):
                earlier.cancelled.set()
        self.problem = None
        self.jobs.append(job := Job(title))
        return self._thread.submit(carry_out)

    def _follow_the_chat(self) -> None:
        result = self._session.result
        if result is not None and (self.layer is None or result.folder != self.layer.result.folder):
            same_images = self.shown is not None and self.shown.backdrop.shows(result)
            self._show(result, Job(""), by_the_chat=True)
            self.order = self.order if same_images else Order.behind(result, self.workspace)

    def _preview(self, job: Job) -> None:
        self._replace(None)
        self._session.use_pair(*(images := self.order.images(self.workspace)))
        pair = open_pair(*images, Reading(**self.order.reading()))
        self._replace(Shown(Backdrop.read(pair, job.progress), None))

    def _run(self, job: Job, *, draft: bool, **more: Any) -> None:
        (before, after), keywords = self.order.images(self.workspace), self._keywords()
        result = self._detect(before, after, self.workspace.new_path("result"), **keywords, **more)
        self._show(result, job, draft=draft)

    def _keywords(self) -> dict[str, Any]:
        grid = self.shown.backdrop.grid if self.shown else None
        return self.order.ground(self.workspace) | self.order.detector(self.workspace, grid)

    def _detect(self, before: Source, after: Source, out: Source, **keywords: Any) -> Result:
        keywords.pop("progress", None)
        return self._worker.run(self.jobs[0], detect, Path(out), {"before": before, "after": after, **keywords})

    def _show(self, result: Result, job: Job, *, draft: bool = False, by_the_chat: bool = False) -> None:
        """A draft is one of a series, from the slider or from clicks. It replaces the one before it on disk."""
        layer, backdrop = Layer.of(result), self.shown.backdrop if self.shown else None
        # A new run may have read the bands otherwise, and brings its own pictures unless it is of a part.
        if not (backdrop and backdrop.shows(result) and (draft or result.summary.inputs.aoi)):
            backdrop = Backdrop.behind(result, self.workspace, job.progress)
        self._session.use_result(result)
        self._replace(Shown(backdrop, layer))
        if draft and self._draft is not None:
            self._session.forget(self._draft)
            shutil.rmtree(self._draft.folder, ignore_errors=True)
        self._draft = result if draft else None
        if self.said and not by_the_chat:
            model = result.summary.model
            note = f"From here, answers are of a new map: {model.name} at {model.threshold:g}."
            self.said = [*self.said[: -1 if isinstance(self.said[-1], str) else None], note]

    def _replace(self, shown: Shown | None) -> None:
        earlier, self.shown = self.shown, shown
        if earlier and earlier.backdrop is not (shown and shown.backdrop):
            earlier.backdrop.close()
        if shown is None:
            self._draft = None
