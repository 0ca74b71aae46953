"""The user's table of pairs."""

import logging
import os
import re
import sys
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from landshift.analysis.sentence import listed
from landshift.errors import LandshiftError, TableError
from landshift.imagery.addresses import is_url
from landshift.pipeline.batch.index import INDEX_FILE, TABLE_FILE
from landshift.tables import Row, Table, read_table

log = logging.getLogger("landshift")

MOST_PAIRS = 200_000
FILE_OPTIONS = ("aoi", "zones", "within", "mask")

_NEEDED = ("name", "before", "after")
_TEXT_OPTIONS = ("zone_field", "bands", "after_bands")
_NUMBER_OPTIONS = ("pixel_size", "before_offset", "after_offset")
_NOT_IN_FOLDER_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class Entry:
    name: str
    before: str
    after: str
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords of `detect`, over those of the batch."""
    fault: str | None = None
    """Why the row cannot be run."""

    @property
    def folder(self) -> str:
        """A name that every system takes."""
        return _NOT_IN_FOLDER_NAMES.sub("_", self.name)


def read_pairs(path: Path) -> list[Entry]:
    """A row that is at fault is listed all the same, so that it stops no other."""
    table = read_table(path, _NEEDED)
    if not table.rows:
        raise TableError(f"{path} lists no pair. Under its header, give a row with a name and two images for each.")
    if len(table.rows) > MOST_PAIRS:
        raise TableError(f"{path} lists {len(table.rows):,} pairs; the limit is {MOST_PAIRS:,}. Split it.")
    known = (*_NEEDED, *FILE_OPTIONS, *_TEXT_OPTIONS, *_NUMBER_OPTIONS)
    table = replace(table, headings=[re.sub(r"[ -]", "_", heading.lstrip("-")) for heading in table.headings])
    if unused := [heading for heading in table.headings if heading and heading.casefold() not in known]:
        log.warning("Not used in %s: %s. The columns that are read are %s.", path, listed(unused), listed(known))

    columns = {column: table.texts(column) for column in known}
    base = _base(path, columns["before"]).resolve()
    entries, taken = [], {INDEX_FILE: "the index page", TABLE_FILE: "the table of results"}
    for position, row in enumerate(table.rows):
        cells = {column: texts[position] for column, texts in columns.items() if texts[position]}
        files = {column: _located(cells[column], base) for column in (*_NEEDED[1:], *FILE_OPTIONS) if column in cells}
        entry = Entry(cells.get("name", ""), files.pop("before", ""), files.pop("after", ""))
        try:
            _check(table, row, cells, entry.folder, taken)
            numbers = {column: _number(table, row, column) for column in _NUMBER_OPTIONS if column in cells}
            texts = {column: cells[column] for column in _TEXT_OPTIONS if column in cells}
            entries.append(replace(entry, options=files | numbers | texts))
        except LandshiftError as error:
            entries.append(replace(entry, fault=str(error)))
    return entries


def absolute(source: str | os.PathLike[str], base: Path = Path()) -> str:
    """So that it means the same to a worker, wherever that was started."""
    # Unlike Path's, this leaves a name such as ~old.tif as it is.
    text = os.fspath(source)
    return text if is_url(text) else str((base / os.path.expanduser(text)).absolute())  # noqa: PTH111


def _check(table: Table, row: Row, cells: dict[str, str], folder: str, taken: dict[str, str]) -> None:
    if empty := [column for column in _NEEDED if column not in cells]:
        raise table.fault(row, f"'{empty[0]}' is empty. Fill it in, or delete the row.")
    name = cells["name"]
    if folder.startswith(".") or len(folder.encode()) > _LONGEST_NAME_BYTES:
        advice = f"Use at most {_LONGEST_NAME_BYTES} letters, with no dot at the start."
        raise table.fault(row, f"'{name}' cannot be a folder's name. {advice}")
    if folder.encode(encoding := sys.getfilesystemencoding(), "replace").decode(encoding) != folder:
        raise table.fault(row, f"'{name}' cannot be a folder's name in {encoding}. Set PYTHONUTF8=1, or rename it.")
    # Names that differ only in these ways are one folder on Windows or macOS.
    folder = unicodedata.normalize("NFC", folder).casefold().rstrip(". ")
    if folder in taken:
        raise table.fault(row, f"the name '{name}' is taken by {taken[folder]}. Give each pair its own.")
    taken[folder] = f"line {row.line}"


def _number(table: Table, row: Row, column: str) -> float:
    return replace(table, rows=[row]).numbers(column)[0][0]


def _base(path: Path, befores: list[str]) -> Path:
    """The table's own folder, unless its images are found only from the working one."""
    for base in (path.parent, Path()):
        if any(os.path.exists(_located(text, base)) for text in befores if text and not Path(text).is_absolute()):  # noqa: PTH110
            return base
    return path.parent


def _located(text: str, base: Path) -> str:
    """Also as Windows copies a path: in quotes, and with backslashes."""
    as_typed = absolute(text, base)
    plain = text.strip('"')
    return as_typed if is_url(text) or os.path.exists(as_typed) else absolute(plain.replace("\\", "/"), base)  # noqa: PTH110
