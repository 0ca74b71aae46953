"""Which settings are searched, and over what."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from landshift.errors import SettingError

# As `--search` spells them. Those of `faithful` are Forest-Chat's: θ from 140° to 175°, and so on.
_USUAL: dict[tuple[str, str | None], dict[str, str]] = {
    ("spectral", None): {"false_alarms": "0.000001:0.2", "context_px": "0:5:0.2"},
    ("anychange", "default"): {
        "quality": "0.1:0.6:0.05",
        "stability": "0.35:0.9:0.05",
        "largest": "0.005:0.9",
        "ground": "true,false",
    },
    ("anychange", "faithful"): {"angle": "5:40:5", "stability": "0.9:0.97:0.01", "largest": "0.7:0.9:0.1"},
}
_LOGARITHMIC_FROM = 100


@dataclass(frozen=True)
class Space:
    distributions: dict[str, BaseDistribution]

    @classmethod
    def of(
        cls, detector: str, settings: Mapping[str, Any], fixed: Mapping[str, Any], given: Mapping[str, str]
    ) -> "Space":
        """`given` replaces the usual ranges, of which those that are `fixed` are left out. `settings` are in force."""
        if both := [key for key in given if key in fixed]:
            raise SettingError(f"{both[0]} is in both --set and --search. Leave it out of one.")
        usual = {
            key: text for key, text in _USUAL.get((detector, settings.get("mode")), {}).items() if key not in fixed
        }
        return cls({key: _read(key, text, settings.get(key)) for key, text in (given or usual).items()})

    def extremes(self) -> list[dict[str, Any]]:
        """Each end of each range, and each choice, alone."""
        return [
            {key: value}
            for key, one in self.distributions.items()
            for value in (one.choices if isinstance(one, CategoricalDistribution) else (one.low, one.high))  # type: ignore[attr-defined]
        ]

    def holding(self, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        """The settings as a point of the space, if they are one."""
        point = {}
        for key, one in self.distributions.items():
            value = settings.get(key)
            if isinstance(one, CategoricalDistribution):
                value = next((choice for choice in one.choices if _same(str(choice), value)), None)
            if value is None or (getattr(one, "log", False) and value <= 0):
                return None
            if not one._contains(one.to_internal_repr(value)):
                return None
            point[key] = value
        return point


def _read(key: str, text: str, now: Any) -> BaseDistribution:
    if ":" not in text:
        return CategoricalDistribution(tuple(dict.fromkeys(choice.strip() for choice in text.strip(" ,").split(","))))
    try:
        low, high, *steps = numbers = [float(part) for part in text.split(":")]
        if len(steps) > 1 or low >= high or not all(map(math.isfinite, numbers)):
            raise ValueError
        log = not steps and low > 0 and high / low >= _LOGARITHMIC_FROM
        if isinstance(now, int):
            return IntDistribution(int(low), int(high), log=log, step=int(steps[0]) if steps else 1)
        return FloatDistribution(low, high, log=log, step=steps[0] if steps else None)
    except ValueError as error:
        raise SettingError(
            f"--search {key}={text} is not understood. Write LOW:HIGH, LOW:HIGH:STEP, or choices as A,B,C."
        ) from error


def _same(choice: str, value: Any) -> bool:
    return choice.lower() in (str(value).lower(), str(value).removesuffix(".0"))
