"""What runs a bundle's network: ONNX Runtime or torch, whichever is faster here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from landshift.bundles.bundle import ONNX_FILE, SHIPPED_FOLDER, Bundle
from landshift.errors import ModelError, SettingError
from landshift.extras import has_extra, require_extra

Picture = NDArray[np.uint8]
"""(1, band, row, col), with sides that are multiples of 32."""


class EngineSettings(BaseModel):
    engine: Literal["auto", "onnx", "torch"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """For torch: by default bfloat16 where the hardware has it."""


class Engine(Protocol):
    """Can be pickled; each process loads the network once. Every thread runs its own tile."""

    @property
    def settled(self) -> Mapping[str, str]:
        """The settings as they came out."""

    def run(self, before: Picture, after: Picture) -> Mapping[str, NDArray[Any]]:
        """`score` as (1, row, col), and `kind` if there are several classes of change."""


def open_engine(bundle: Bundle, settings: EngineSettings, device: str, *, one_tile: bool = False) -> Engine:
    graph = bundle.folder / ONNX_FILE
    needs_torch = device == "cuda" or settings.precision != "auto"
    if settings.engine == "onnx" and needs_torch:
        raise SettingError(
            "engine=onnx runs on the CPU, in the graph's own precision. Leave out --device and precision."
        )
    prefers_torch = not graph.is_file() or (bundle.card.engine == "torch" and has_extra("torch"))
    if settings.engine == "onnx" or (settings.engine == "auto" and not needs_torch and not prefers_torch):
        if not graph.is_file():
            raise ModelError(f"{bundle.folder} has no {ONNX_FILE}. Leave out engine=onnx.")
        place = graph.relative_to(SHIPPED_FOLDER) if graph.is_relative_to(SHIPPED_FOLDER) else graph.absolute()
        return OnnxEngine(place, graph.stat().st_mtime_ns).checked(len(bundle.card.bands))
    how = "like this" if graph.is_file() else f"without its {ONNX_FILE}"
    require_extra("torch", f"Running {bundle.card.name} {how}")
    from landshift.detectors.torch_engine import open_torch_engine

    return open_torch_engine(bundle, device, settings.precision, one_tile)


@dataclass(frozen=True)
class OnnxEngine:
    graph: Path
    """Relative for shipped weights, of which a worker on another machine has its own copy."""
    version: int

    @property
    def settled(self) -> Mapping[str, str]:
        return {"engine": "onnx", "precision": "as exported"}

    def run(self, before: Picture, after: Picture) -> Mapping[str, NDArray[Any]]:
        session = _session(self)
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(names, {"before": before, "after": after}), strict=True))

    def checked(self, bands: int) -> "OnnxEngine":
        """Fail now, with a clear message, if the graph is not one that landshift wrote."""
        blank = np.zeros((1, bands, 32, 32), np.uint8)
        _session(self)
        try:
            fits = self.run(blank, blank)["score"].shape == (1, 32, 32)
        except Exception:  # ONNX Runtime's errors share no other base class
            fits = False
        if not fits:
            raise ModelError(f"{self.graph} does not match its model.json. Copy the whole bundle again.")
        return self


@lru_cache(maxsize=2)
def _session(engine: OnnxEngine) -> Any:
    from landshift.bundles.runtime import open_session  # slow to import, and `spectral` does without

    return open_session(SHIPPED_FOLDER / engine.graph)
