"""evaluation.html: the scores, the confusion matrix and the worst error maps, on one offline page."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from landshift.datasets.example import Example
from landshift.evaluation.captions.evaluate import CaptionEvaluation
from landshift.evaluation.captions.scores import CAPTION_TITLES
from landshift.evaluation.error_maps import COLOURS, date_pictures, error_map
from landshift.evaluation.evaluation import Evaluation
from landshift.evaluation.metrics import SCORE_TITLES
from landshift.evaluation.tally import Masks
from landshift.results.pages import page_templates
from landshift.results.pictures import data_url
from landshift.results.staging import staged_folder

PAGE_FILE, SCORES_FILE = "evaluation.html", "evaluation.json"
MOST_CASES = 24
_LONGEST_SIDE_PX = 640


class Page:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._worst: list[tuple[int, Example, str]] = []

    def look(self, masks: Masks) -> None:
        """Keep the error maps with the most wrong pixels."""
        wrong = sum(int(np.count_nonzero(errors)) for errors in masks.errors()[1:]) * masks.step_px**2
        if len(self._worst) < MOST_CASES or wrong > self._worst[-1][0]:
            self._worst.append((wrong, masks.example, data_url(error_map(masks)[..., ::-1], "png")))
            self._worst = sorted(self._worst, key=lambda case: -case[0])[:MOST_CASES]

    def write(self, found: Evaluation, sentences: CaptionEvaluation | None = None) -> None:
        templates = page_templates("landshift.evaluation")
        cases = [
            (example.name, [data_url(date[..., ::-1], "jpeg") for date in dates], errors)
            for _, example, errors in self._worst
            for dates in [date_pictures(found.labels.files, example, _LONGEST_SIDE_PX)]
        ]
        figures = (sentences.as_json() if sentences else {}) | found.as_json()
        page = templates.get_template(PAGE_FILE).render(
            found=found,
            figures=figures,
            titles=SCORE_TITLES,
            caption_titles=CAPTION_TITLES,
            cases=cases,
            colours=COLOURS,
        )
        (self._folder / PAGE_FILE).write_text(page, encoding="utf-8", errors="replace")
        (self._folder / SCORES_FILE).write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")


@contextmanager
def staged_page(out: Path | None, *, overwrite: bool) -> Iterator[Page | None]:
    """What is written to the page appears in `out` when the block ends well. Without `out` there is no page."""
    if out is None:
        yield None
        return
    with staged_folder(out, overwrite=overwrite, owned=(PAGE_FILE, SCORES_FILE), is_ours=_is_ours) as folder:
        yield Page(folder)


def _is_ours(folder: Path) -> bool:
    return (folder / SCORES_FILE).is_file() and b'"protocol_detail"' in (folder / SCORES_FILE).read_bytes()
