"""`spectral`, fitted once for each pair in a process. On small pairs, it would be most of each of `tune`'s trials."""

from dataclasses import dataclass, field
from functools import lru_cache

from landshift.detectors.anychange.cache import name_for
from landshift.detectors.protocol import Fitted
from landshift.detectors.spectral.detector import Spectral
from landshift.imagery.pair import Pair


@dataclass(unsafe_hash=True)
class _Sampled:
    name: str
    """Of all that the fit reads."""
    pair: list[Pair] = field(compare=False)
    """Emptied once used, so that the key does not keep the imagery alive."""


def fit_colours(pair: Pair) -> Fitted:
    parts = [part for one in pair.sample for part in (one.window, one.before, one.after, one.observed)]
    return _fitted(_Sampled(name_for(pair.bands, pair.grid.window, pair.before.has_reflectance, *parts), [pair]))


@lru_cache(maxsize=10_000)  # a few kilobytes each
def _fitted(sampled: _Sampled) -> Fitted:
    return Spectral({}).fit(sampled.pair.pop())
