"""Surveys of tiles: from the cache where they are there, and otherwise from SAM."""

from dataclasses import dataclass, field, fields
from importlib import import_module
from types import ModuleType

from landshift.allocator import collection_paused
from landshift.detectors.anychange.cache import BULKY, Arrays, Cache, name_for
from landshift.detectors.anychange.request import Request, View
from landshift.detectors.anychange.survey import Survey
from landshift.detectors.feed import Feed
from landshift.errors import ModelError
from landshift.imagery.pair import Patch


@dataclass(frozen=True)
class Surveyor:
    request: Request
    feed: Feed
    cache: Cache = field(compare=False)
    threads: int = field(default=1, compare=False)
    """For each tile: more than one where there are more workers than tiles."""

    def view(self, patch: Patch) -> View:
        return View(self.feed.eight_bit(patch), patch.observed)

    def survey(self, view: View) -> Survey:
        stored = self.cache.get(self._name(view))
        return self._scan(view)[0] if stored is None else Survey(**stored)

    def encodings(self, view: View) -> Arrays:
        """Both dates' embeddings, which only the official algorithm keeps."""
        return self.cache.get(self._name(view) + BULKY) or self._scan(view)[1]

    def clicked(self, view: View, date: int, row: float, col: float) -> Arrays:
        """See `official.clicked`."""
        name = name_for(self._name(view), date, row, col)
        if (masks := self.cache.get(name)) is None:
            masks = _with_torch("official").clicked(view, self.request, self.encodings(view), date, row, col)
            self.cache.put(name, masks)
        return masks

    def _scan(self, view: View) -> tuple[Survey, Arrays]:
        name, encodings = self._name(view), {}
        if self.request.grid:
            survey, encodings = _with_torch("official").scan(view, self.request, self.threads)
            self.cache.put(name + BULKY, encodings)
        else:
            survey = _with_torch("scan").scan(view, self.request, self.threads)
        self.cache.put(name, {part.name: getattr(survey, part.name) for part in fields(survey)})
        return survey, encodings

    def _name(self, view: View) -> str:
        return name_for(self.request, *view.pictures, view.observed)


def _with_torch(module: str) -> ModuleType:
    """Importing torch takes seconds, which a run from the cache is spared."""
    try:
        with collection_paused():
            return import_module(f"{__package__}.{module}")
    except (ImportError, OSError, MemoryError) as error:
        raise ModelError(
            f"torch could not be loaded ({error or 'no memory'}). If there is too little memory, close other "
            'programs; otherwise, in landshift\'s source folder, run: pip install ".[torch]"'
        ) from error
