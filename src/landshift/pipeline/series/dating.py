"""When each image of a series was taken, and so their order."""

import calendar
import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from landshift.errors import SettingError
from landshift.imagery.image import Image

_GIVEN = re.compile(r"(\d{4})(?:[-/._](\d\d?)(?:[-/._](\d\d?))?)?|(\d{4})(\d\d)(\d\d)")
_YEAR = re.compile(r"(?<!\d)(19[3-9]\d|20\d\d)(?!\d)")
# More digits after it could be the day, and then the two might be in either order.
_MONTH = re.compile(r"[-_.](0[1-9]|1[0-2])(?![-_.]?\d)")
_WAY_OUT = "Give --dates, one for each image in the order typed, as in --dates 2021-07-14,2022-07,2023."


@dataclass(frozen=True, order=True)
class Period:
    """A day, or all the days that an image may be of."""

    first: datetime.date
    last: datetime.date
    label: str

    @classmethod
    def of(cls, *parts: int) -> "Period":
        """From a year, and perhaps its month and day."""
        year, month, day = (*parts, 1, 1)[:3]
        first = datetime.date(year, month, day)
        ends = (first.replace(month=12, day=31), first.replace(day=calendar.monthrange(year, month)[1]), first)
        return cls(first, ends[len(parts) - 1], "-".join(first.isoformat().split("-")[: len(parts)]))

    @property
    def middle(self) -> datetime.date:
        return self.first + (self.last - self.first) / 2


def periods_of(images: Sequence[Image], dates: str | Sequence[object] | None) -> list[Period]:
    """One for each image. No two of them overlap."""
    if dates is None:
        periods = list(map(_own_period, images))
    else:
        given = re.findall(r"[^,;\s]+", dates) if isinstance(dates, str) else list(dates)
        if len(given) != len(images):
            raise SettingError(f"--dates has {len(given)} for {len(images)} images. {_WAY_OUT}")
        periods = list(map(_given_period, given))
    for (early, one), (late, other) in pairwise(sorted(zip(periods, (image.label for image in images), strict=True))):
        if early.last >= late.first:
            raise SettingError(
                f"{one} ({_span(early)}) and {other} ({_span(late)}) cannot be put in order. "
                f"Scenes of one date go in one folder. {_WAY_OUT}"
            )
    return periods


def contradiction(image: Image, period: Period) -> str | None:
    if not image.dates or any(period.first <= day <= period.last for day in image.dates):
        return None
    return f"{image.label} is dated {image.dates[-1]}, but was taken to be of {period.label}, as --dates says."


def _own_period(image: Image) -> Period:
    if image.dates and all(scene.date for scene in image.scenes):
        # Whatever a mosaic shows had happened by its last day.
        return Period(image.dates[0], image.dates[-1], image.dates[-1].isoformat())
    name = PurePath(image.label).name
    found = set()
    for year in _YEAR.finditer(name):
        month = _MONTH.match(name, year.end())
        found.add(Period.of(int(year[1]), *map(int, month.groups() if month else ())))
    if len(found) > 1:
        raise SettingError(f"The name of {image.label} holds more than one date. {_WAY_OUT}")
    if not found or min(found).first > datetime.date.today():
        raise SettingError(f"{image.label} has no date in its metadata, or year-first in its name. {_WAY_OUT}")
    return found.pop()


def _given_period(date: object) -> Period:
    if isinstance(date, datetime.date):
        return Period.of(date.year, date.month, date.day)
    if not (found := _GIVEN.fullmatch(str(date).strip())):
        raise SettingError(f"--dates: '{date}' does not begin with the year, or is no date. {_WAY_OUT}")
    try:
        return Period.of(*map(int, filter(None, found.groups())))
    except ValueError as error:
        raise SettingError(f"--dates: '{date}' is not in the calendar. Write year, month, day.") from error


def _span(period: Period) -> str:
    is_mosaic = period.first != period.last and period.label == period.last.isoformat()
    return f"{period.first} to {period.last}" if is_mosaic else period.label
