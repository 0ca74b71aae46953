"""CSV tables, read as spreadsheets save them and written so that spreadsheets show them rightly."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from landshift.errors import TableError

MOST_BYTES = 64 * 2**20
_SEPARATORS = ",;\t|"
# Titles and notes may stand above the header, on this many rows at most.
_MOST_ROWS_ABOVE = 50
# A spreadsheet would run a cell that begins with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_SAVE_AS = "In a spreadsheet, save it as 'CSV UTF-8'."


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where it begins in the file, counted from 1."""
    cells: list[str]
    """One for each heading, without surrounding spaces."""


@dataclass(frozen=True)
class Table:
    path: Path
    headings: list[str]
    """As the file spells them. Columns are asked for in lower case."""
    rows: list[Row]
    separator: str
    above: str
    """What stands above the header."""

    def position(self, column: str) -> int | None:
        found = [at for at, heading in enumerate(self.headings) if heading.casefold() == column]
        if len(found) > 1:
            raise TableError(f"{self.path} has {len(found)} columns named '{column}'. Rename or remove all but one.")
        return found[0] if found else None

    def texts(self, column: str) -> list[str]:
        """A cell for each row; all empty if there is no such column."""
        at = self.position(column)
        return ["" if at is None else row.cells[at] for row in self.rows]

    def numbers(self, *columns: str) -> list[list[float]]:
        """A list for each column. Commas are decimal marks if one of them cannot be a thousands separator."""
        texts = [self.texts(column) for column in columns]
        decimal_commas = any("," in text and not _MAY_BE_THOUSANDS.fullmatch(text) for each in texts for text in each)
        for column, each in zip(columns, texts, strict=True):
            for row, text in zip(self.rows, each, strict=True):
                if not _NUMBER.fullmatch(text) or ("." if decimal_commas else ",") in text:
                    cause = f"is '{text}', which cannot be read as a number with certainty" if text else "is empty"
                    raise self.fault(row, f"{column} {cause}. Write it like 1234.5, with no thousands separator.")
        return [[float(text.replace(",", ".")) for text in each] for each in texts]

    def text(self) -> str:
        """The file again, with any cells that have been changed."""
        return table_text([self.headings, *(row.cells for row in self.rows)], self.separator, self.above)

    def fault(self, row: Row, message: str) -> TableError:
        return TableError(f"{self.path}, line {row.line}: {message}")


def read_table(path: Path, needed: Sequence[str]) -> Table:
    """The header is the first row that has all the `needed` columns, which are given in lower case."""
    text = _read_text(path)
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    separator, header = _find_header(path, text, needed, declared[1] if declared else _SEPARATORS)
    headings = header.cells
    rows = []
    for row in _rows(path, text, separator, line=header.line, strict=True):
        # Tables that were joined end to end repeat the header.
        if row.cells == headings:
            continue
        rows.append(Row(row.line, [from_text(cell) for cell in row.cells] + [""] * (len(headings) - len(row.cells))))
        if len(row.cells) > len(headings):
            raise TableError(
                f"{path}, line {row.line}: there are {len(row.cells)} cells under {len(headings)} headings. "
                f"Give every column a heading, and put quotes around a cell that contains {separator!r}."
            )
    above = "".join(islice(io.StringIO(text, newline=""), header.line - 1))
    return Table(path, headings, rows, separator, above)


def table_text(rows: Iterable[Iterable[object]], separator: str = ",", above: str = "") -> str:
    """Strings stay text in a spreadsheet, so pass numbers as numbers. None is an empty cell."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator)
    writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    text = above + stream.getvalue()
    # The mark at the start tells Excel that the text is UTF-8; some other readers would keep it.
    return text if text.isascii() else "\N{ZERO WIDTH NO-BREAK SPACE}" + text


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """The first row is the header."""
    path.write_text(table_text(rows), encoding="utf-8", newline="")


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise TableError(f"{path} is larger than {MOST_BYTES // 2**20} MB, the most for a table. Split it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}. Give the path of a CSV file.") from error
    except UnicodeDecodeError as error:
        raise TableError(f"{path} is not UTF-8 text. {_SAVE_AS}") from error


def _find_header(path: Path, text: str, needed: Sequence[str], separators: str) -> tuple[str, Row]:
    missing = list(needed)
    for separator in separators:
        for row in islice(_rows(path, text, separator, strict=False), _MOST_ROWS_ABOVE + 1):
            headings = {cell.casefold() for cell in row.cells}
            missing = min(missing, [column for column in needed if column not in headings], key=len)
            if not missing:
                return separator, row
    raise TableError(
        f"{path} has no column {' or '.join(map(repr, missing))}. It needs a header row with {', '.join(needed)}, "
        f"separated by commas, semicolons or tabs. {_SAVE_AS}"
    )


def _rows(path: Path, text: str, separator: str, *, line: int = 1, strict: bool) -> Iterator[Row]:
    """The rows from `line` on that hold anything, less their empty cells at the end."""
    first, lines = line, islice(io.StringIO(text, newline=""), line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = first + reader.line_num
    except csv.Error as error:
        if strict:
            raise TableError(f"{path}, line {line}: {error}. Check the quotation marks there.") from error
