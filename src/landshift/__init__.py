"""Two images of one place in; a change map, hectares and a true sentence out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from landshift.errors import LandshiftError

if TYPE_CHECKING:
    from landshift.assessment.estimate import estimate
    from landshift.assessment.sample import sample
    from landshift.captions.describe import describe
    from landshift.pipeline.batch.batch import batch
    from landshift.pipeline.detect import detect
    from landshift.pipeline.inspection import inspect
    from landshift.pipeline.remap import remap
    from landshift.pipeline.series.series import series
    from landshift.results.result import Result, open_result

__version__ = "0.1.0"
__all__ = [
    "LandshiftError",
    "Result",
    "__version__",
    "batch",
    "describe",
    "detect",
    "estimate",
    "inspect",
    "open_result",
    "remap",
    "sample",
    "series",
]

# Loaded on first use, so that `landshift --help` does not wait for GDAL.
_HOMES = {
    "batch": "landshift.pipeline.batch.batch",
    "describe": "landshift.captions.describe",
    "detect": "landshift.pipeline.detect",
    "estimate": "landshift.assessment.estimate",
    "inspect": "landshift.pipeline.inspection",
    "open_result": "landshift.results.result",
    "remap": "landshift.pipeline.remap",
    "sample": "landshift.assessment.sample",
    "series": "landshift.pipeline.series.series",
    "Result": "landshift.results.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'landshift' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
