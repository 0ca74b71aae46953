"""Dates in product names and metadata."""

import datetime
import re

_DATE = re.compile(r"(?<!\d)(19[7-9]\d|20\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?=\d{6}(?!\d)|(?!\d))")


def dates_in(text: str | None) -> list[datetime.date]:
    """Every year-month-day in the text, in order. Other orders are ambiguous, and not read."""
    found = []
    for year, _, month, day in _DATE.findall(text or ""):
        try:
            found.append(datetime.date(int(year), int(month), int(day)))
        except ValueError:
            continue
    return found


def first_date(text: str | None) -> datetime.date | None:
    return next(iter(dates_in(text)), None)
