"""The arguments of one run of `detect`: as they were given, or as a stored result records them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from landshift.agent.workspace import Workspace
from landshift.detectors.anychange.checkpoint import PUBLISHED
from landshift.detectors.registry import model_names, open_detector
from landshift.imagery.pairing import Source, open_pair
from landshift.pipeline.choice import choose
from landshift.pipeline.request import Request
from landshift.pipeline.scope import open_scope
from landshift.results.kept import stored_zone_field
from landshift.results.result import AOI_FILE, Result
from landshift.results.summary import ModelRecord

# These belong to one model's run, and do not carry over to another's.
_OF_A_MODEL = ("model", "threshold", "set", "point")
_OF_A_MACHINE = ("engine", "precision", "device")
_TAKE_A_BASELINE = ("auto", "spectral", "dndvi", "dnbr", "forest")


@dataclass(frozen=True)
class Job:
    """The arguments of `detect`."""

    before: Source
    after: Source
    options: Mapping[str, Any]
    typed_by_user: bool = False
    """Named on the command line, where the user may point anywhere."""

    @classmethod
    def of_result(cls, result: Result, workspace: Workspace) -> "Job":
        summary, inputs = result.summary, result.summary.inputs
        options = inputs.reading.model_dump() | {
            "model": summary.model.name,
            "threshold": summary.model.threshold,
            "set": own_settings(summary.model),
            "min_area": summary.min_area_ha,
            "pixel_size": None if summary.grid.crs else summary.grid.pixel_size_m,
            "aoi": inputs.aoi and result.folder / AOI_FILE,
            "zones": inputs.zones and workspace.recorded(inputs.zones),
            "zone_field": stored_zone_field(result),
            "within": inputs.within and workspace.recorded(inputs.within),
            "mask": [workspace.recorded(mask) for mask in inputs.masks],
        }
        before, after = (workspace.recorded(image.path) for image in (inputs.before, inputs.after))
        # An offset of 0 is one that the user gave.
        return cls(before, after, {k: v for k, v in options.items() if v or (v == 0 and k.endswith("offset"))})

    @property
    def model(self) -> str:
        return os.fspath(self.options.get("model", "auto"))

    def check(self) -> None:
        """Refuse now what `detect` would, short of reading pixels."""
        request = Request.of(**self.options)
        with open_pair(self.before, self.after, request.reading) as pair:
            open_scope(pair.grid, request.aoi, request.zones, request.zone_field, request.within).close()
            choose(pair, request.model, request.set or {}, for_forest=request.within is not None)

    def changed(self, **options: Any) -> "Job":
        kept = dict(self.options)
        if os.fspath(model := options.get("model", self.model)) != self.model:
            dropped = _OF_A_MODEL if model in _TAKE_A_BASELINE else (*_OF_A_MODEL, "within")
            kept = {name: value for name, value in kept.items() if name not in dropped}
        return replace(self, options=kept | options)


def own_settings(model: ModelRecord) -> dict[str, Any]:
    """Those that are not the model's defaults. A summary is only a file, so it may not name weights to fetch."""
    if model.name not in model_names():
        return {}
    usual = open_detector(model.name).info.settings
    return {
        key: value
        for key, value in model.settings.items()
        if value != usual.get(key) and key not in _OF_A_MACHINE and (key != "encoder" or value in PUBLISHED)
    }
