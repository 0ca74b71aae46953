"""results.csv and index.html: a batch at a glance."""

from collections import Counter
from dataclasses import astuple, fields
from pathlib import Path

from landshift import __version__
from landshift.analysis.sentence import Amount, counted, percent
from landshift.pipeline.batch.outcome import Batch, Outcome
from landshift.results.pages import page_templates
from landshift.results.result import REPORT_FILE
from landshift.results.staging import not_ours, write_whole
from landshift.tables import table_text

TABLE_FILE, INDEX_FILE = "results.csv", "index.html"

_COLUMNS = [column.name for column in fields(Outcome)]
_MARKS = {TABLE_FILE: ",".join(_COLUMNS).encode(), INDEX_FILE: b'<meta name="generator" content="landshift batch">'}
_MOST_WARNINGS_SHOWN = 10


def refuse_foreign_index(out: Path) -> None:
    """The two files are written anew by every run, so they must be a batch's own."""
    for name, mark in _MARKS.items():
        if (file := out / name).is_dir():
            raise not_ours(out, [name])
        if file.exists():
            with file.open("rb") as stream:
                if mark not in stream.read(500):
                    raise not_ours(out, [name])


def write_index(batch: Batch) -> None:
    rows = ([_cell(value) for value in astuple(pair)] for pair in batch.pairs)
    write_whole(batch.folder / TABLE_FILE, table_text([_COLUMNS, *rows]))
    templates = page_templates(__package__)
    templates.filters.update(percent=percent, counted=counted)
    warnings = Counter(warning for pair in batch.pairs for warning in pair.warnings)
    page = templates.get_template(INDEX_FILE).render(
        batch=batch,
        ranked=sorted(batch.done, key=lambda pair: (-(pair.changed_ha or 0), -(pair.changed_px or 0))),
        amount=lambda px, ha: str(Amount("", px, ha)),
        warnings=warnings.most_common(_MOST_WARNINGS_SHOWN),
        more_warnings=len(warnings) > _MOST_WARNINGS_SHOWN,
        report=REPORT_FILE,
        table=TABLE_FILE,
        version=__version__,
    )
    write_whole(batch.folder / INDEX_FILE, page)


def _cell(value: object) -> object:
    return " ".join(value) if isinstance(value, tuple) else round(value, 6) if isinstance(value, float) else value
