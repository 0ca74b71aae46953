"""The zones that can be asked about: those stored with a result, or those of a file."""

import csv
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import listed
from landshift.analysis.tally import Tally
from landshift.errors import ResultError, SettingError
from landshift.imagery.ground import M2_PER_HA
from landshift.imagery.vectors import Features
from landshift.results.result import ZONES_FILE, Result
from landshift.tables import from_text

_MOST_NAMED = 12


@dataclass(frozen=True)
class Zoning:
    names: list[str]
    """One for each polygon; several may share a name, and are then one zone."""
    outlines: Callable[[], Features]
    stored: list[Tally] | None = None
    """Their areas by class, from zones.csv. Changed pixels are not stored by class, and stand under the first."""

    @classmethod
    def of_result(cls, result: Result, outlines: Callable[[], Features]) -> "Zoning":
        values, file = [item.value for item in result.summary.classes], result.folder / ZONES_FILE
        names, tallies = [], []
        try:
            with file.open(newline="", encoding="utf-8-sig") as lines:
                for name, _, unchanged, unobserved, _, *rest in list(csv.reader(lines))[1:]:
                    names.append(from_text(name))
                    tallies.append(tally := Tally())
                    tally.px[[values[0], UNCHANGED, UNOBSERVED]] = list(map(int, rest[-3:]))
                    hectares = [float(text or 0) for text in (unchanged, unobserved, *rest[:-3])]
                    tally.m2[[UNCHANGED, UNOBSERVED, *values]] = np.array(hectares) * M2_PER_HA
        except (OSError, ValueError, csv.Error) as error:
            raise ResultError(f"{file} is missing or was edited. Run detect again with --zones.") from error
        return cls(names, outlines, tallies)

    @classmethod
    def of_features(cls, features: Features, name_field: str | None) -> "Zoning":
        return cls(features.names(name_field), lambda: features)

    @property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.names))

    def named(self, text: str) -> str:
        for spelling in (str, str.casefold):
            for name in self.names:
                if spelling(name) == spelling(text):
                    return name
        raise SettingError(f"There is no zone '{text}'. The zones are {self.listing()}.")

    def listing(self) -> str:
        names = self.distinct
        return listed(names[:_MOST_NAMED] + ["others"] * (len(names) > _MOST_NAMED))
