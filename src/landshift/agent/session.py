"""What one person has open: a pair of images, the maps made of it, and which of those is being asked about."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landshift.agent.job import Job
from landshift.agent.survey import Survey
from landshift.agent.workspace import Workspace
from landshift.agent.zoning import Zoning
from landshift.errors import SettingError
from landshift.imagery.areas import open_features
from landshift.imagery.pairing import Source, check_pixel_size
from landshift.imagery.vectors import Features
from landshift.pipeline.detect import detect
from landshift.pipeline.remap import remap
from landshift.progress import Progress, silent
from landshift.results.result import KEPT_FILE, Result

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint


class Session:
    """Tools take `lock` for as long as they run."""

    def __init__(
        self,
        workspace: Workspace,
        progress: Progress = silent,
        endpoint: "Endpoint | None" = None,
        *,
        run_detect: Callable[..., Result] = detect,
        sends_images: bool = False,
    ) -> None:
        """Only with `sends_images` is the endpoint shown the two dates, and then only to refine a caption."""
        self.workspace, self.progress, self.endpoint = workspace, progress, endpoint
        self.sends_images, self._run_detect = sends_images, run_detect
        self.lock = threading.RLock()
        self.job: Job | None = None
        self.surveys: list[Survey] = []
        """Of the present pair, the current one last."""
        self._made: list[tuple[Job, Result]] = []
        self._zoning: Zoning | None = None
        self._pixel_size_m: float | None = None

    @property
    def result(self) -> Result | None:
        return self.surveys[-1].result if self.surveys else None

    @property
    def survey(self) -> Survey:
        """The current map; made now if there is only a pair."""
        if not self.surveys:
            self.map(self.pair())
        return self.surveys[-1]

    def use_pair(self, before: Source, after: Source, *, typed_by_user: bool = False, **options: Any) -> None:
        """The keywords are those of `detect`, which runs at the first question that needs a map."""
        self.job = Job(before, after, {k: v for k, v in options.items() if v not in (None, (), {})}, typed_by_user)
        self.surveys, self._zoning, self._pixel_size_m = [], None, None

    def use_result(self, result: Result) -> None:
        """Make it the current map. One that a tool or a client named must come from `workspace.result`."""
        if self.result and _images(self.result) != _images(result):
            self.surveys, self._zoning, self._pixel_size_m = [], None, None
        self.job = next((job for job, made in self._made if made == result), None)
        self._select(result)

    def forget(self, result: Result) -> None:
        """Before its folder is removed."""
        self.surveys = [survey for survey in self.surveys if survey.result != result]
        self._made = [(job, made) for job, made in self._made if made != result]

    def assume(self, *, zoning: Zoning | None = None, pixel_size_m: float | None = None) -> None:
        check_pixel_size(pixel_size_m)
        if pixel_size_m and (known := self.survey.summary.grid.pixel_size_m):
            raise SettingError(f"The map's pixels are known to be {known:.4g} m, so I cannot take another size.")
        self._zoning, self._pixel_size_m = zoning or self._zoning, pixel_size_m or self._pixel_size_m
        self.surveys = [self.survey_of(survey.result) for survey in self.surveys]

    def pair(self) -> Job:
        """How the current map was made, or how the first will be."""
        if self.job is None:
            if self.result is None:
                raise SettingError("No images are open. Name two, as in 'detect change from 2023.tif to 2024.tif'.")
            self.job = Job.of_result(self.result, self.workspace)
            self._made.append((self.job, self.result))
        return self.job

    def map(self, job: Job) -> Survey:
        """Run a job, unless it has been run, and make its map the current one."""
        result = next((made for done, made in self._made if done == job), None)
        if result is None:
            out = self.workspace.new_path("result" if job.model == "auto" else Path(job.model).name)
            with self.reading(job):
                if scored := self._scored_already(job):
                    result = remap(scored, out, threshold=job.options["threshold"], progress=self.progress)
                else:
                    options = dict(job.options)
                    if isinstance(model := options.get("model"), str) and not job.typed_by_user:
                        options["model"] = self.workspace.model(model)  # it may be a summary's word for a folder
                    result = self._run_detect(job.before, job.after, out, **options, progress=self.progress)
            self._made.append((job, result))
            if job.model == "auto":
                self._made.append((replace(job, options={**job.options, "model": result.summary.model.name}), result))
        self.use_result(result)
        self.job = job
        return self.surveys[-1]

    def reading(self, job: Job | None) -> AbstractContextManager[None]:
        return nullcontext() if job and job.typed_by_user else self.workspace.confined()

    def survey_of(self, result: Result) -> Survey:
        zoning, stored, job = self._zoning, result.summary.inputs.zones, self.job

        @cache
        def outlines() -> Features:
            with self.reading(job):
                return open_features(
                    job.options["zones"] if job and "zones" in job.options else self.workspace.recorded(stored or "")
                )

        if zoning is None and stored:
            zoning = Zoning.of_result(result, outlines)
        return Survey(result, zoning, self._pixel_size_m)

    def _scored_already(self, job: Job) -> Result | None:
        """A map that differs from the job's only in its threshold, and whose scores were kept."""
        if "threshold" not in job.options:
            return None
        alike = (made for done, made in self._made if done.changed(threshold=job.options["threshold"]) == job)
        return next((made for made in alike if KEPT_FILE in made.summary.files), None)

    def _select(self, result: Result) -> None:
        known = next((survey for survey in self.surveys if survey.result == result), None) or self.survey_of(result)
        self.surveys = [*(survey for survey in self.surveys if survey is not known), known]


def _images(result: Result) -> tuple[str, str]:
    return result.summary.inputs.before.path, result.summary.inputs.after.path
