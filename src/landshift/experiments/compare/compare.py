"""`compare`: train and score whatever a study still lacks, and write its table and figures."""

import base64
import io
import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import matplotlib

from landshift.datasets.description import UNSPLIT
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.detectors.registry import open_detector
from landshift.errors import DatasetError, LandshiftError, SettingError
from landshift.evaluation.metrics import SCORE_TITLES
from landshift.experiments.compare.figures import STEMS, draw_figures
from landshift.experiments.compare.models import Models
from landshift.experiments.compare.scoring import Course
from landshift.experiments.compare.store import Store
from landshift.experiments.compare.study import Study, Variant, short_names
from landshift.experiments.compare.table import TITLES, Comparison, Line
from landshift.pipeline.choice import is_auto
from landshift.progress import Progress, silent
from landshift.results.pages import page_templates
from landshift.results.staging import write_whole

log = logging.getLogger(__name__)

PAGE_FILE = "comparison.html"


def compare(
    datasets: Sequence[Path],
    out: Path | None,
    study: Study,
    store: Store,
    *,
    split: str | None = None,
    data: DataOptions = AS_FOUND,
    device: str = "auto",
    workers: int | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Rows are trained on the first data set, and scored on all. One that fails is noted, and the rest go on."""
    variants = study.variants()
    _check(study, variants)
    courses = [
        Course(name, path, split, data, store, progress, study.bertscore)
        for name, path in dict(zip(short_names(datasets), datasets, strict=True)).items()
    ]
    for course in courses:  # so that a fault in any shows before hours of training
        bench = course.bench if set(study.metrics) & SCORE_TITLES.keys() else course.caption_bench
        trains_here = course is courses[0] and any(row.trained and not row.on for row in study.rows)
        if trains_here and bench.files.name in (UNSPLIT, "train") and not data.allow_overlap:
            raise DatasetError(
                f"Rows would be trained and scored on the same pairs, those of {bench.files}. "
                "Make a test split with `landshift split`."
            )
    models = Models(study, datasets[0], data, store, device, progress)
    lines = [Line(variant, {course.name: [] for course in courses}) for variant in variants]
    for line in lines:
        for seed in study.seeds if line.variant.row.trained else study.seeds[:1]:
            if not _run(line, seed, models, courses, workers):
                break
    found = Comparison(study, [course.name for course in courses], lines)
    if not any(each for line in lines for each in line.scored.values()):
        raise SettingError(lines[0].faults[0])
    if out is not None:
        _write(out, found, courses)
    return found


def _check(study: Study, variants: Sequence[Variant]) -> None:
    if unknown := [metric for metric in study.metrics if metric not in TITLES]:
        raise SettingError(f"There is no metric {unknown[0]!r}. Choose among {', '.join(TITLES)}.")
    if any(metric.endswith("bertscore") for metric in study.metrics) and study.bertscore is None:
        raise SettingError('BERTScore needs a text encoder. Add bertscore = "FacebookAI/roberta-large" to the study.')
    for variant in variants:
        row = variant.row
        if row.trained:
            study.recipe_for(variant, 0)
            if row.init and not study.start_of(variant):
                open_detector(row.init)
        elif row.model and not is_auto(row.model):
            open_detector(row.model, row.set | variant.point)
        for path in (row.predictions, row.on, row.synthetic):
            if path and not Path(path).exists():
                raise SettingError(f"{path}, of the row {row.name!r}, does not exist. Check the path.")


def _run(line: Line, seed: int, models: Models, courses: Sequence[Course], workers: int | None) -> bool:
    """Whether there was a model to score."""

    def note(error: LandshiftError) -> None:
        log.warning("Warning: %s failed: %s", line.variant.name, error)
        line.faults += [str(error)] * (str(error) not in line.faults)

    try:
        model = models.get(line.variant, seed)
    except LandshiftError as error:
        note(error)
        return False
    line.initialisation = model.initialisation
    line.models.append(model.source)
    for course in courses:
        own = model.of_data_set(course.name, course is courses[0]) if line.variant.row.predictions else model
        try:
            if own is not None:
                line.scored[course.name].append(
                    course.score(line.variant, own, models.study.protocol, models.device, workers)
                )
        except LandshiftError as error:
            note(error)
    return True


def _write(out: Path, found: Comparison, courses: Sequence[Course]) -> None:
    pictures = []
    for stale in (out / "figures").glob("*.png"):
        if re.fullmatch(STEMS, stale.stem):
            stale.unlink()
    with matplotlib.rc_context({"text.parse_math": False}):  # names are text, dollar signs and all
        for stem, caption, figure in draw_figures(found, courses):
            figure.savefig(png := io.BytesIO(), dpi=110)
            write_whole(out / "figures" / f"{stem}.png", png.getvalue())
            pictures.append((caption, base64.b64encode(png.getvalue()).decode()))
    page = page_templates("landshift.experiments.compare").get_template(PAGE_FILE)
    write_whole(out / PAGE_FILE, page.render(found=found, cells=found.cells(), pictures=pictures))
    write_whole(out / "comparison.md", found.as_markdown())
    write_whole(out / "comparison.csv", found.as_csv())
    write_whole(out / "comparison.json", json.dumps(found.as_json(), indent=2) + "\n")
