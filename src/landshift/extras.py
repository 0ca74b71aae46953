"""The optional parts of the install: whether one is there, found without importing it, and how to get it."""

from importlib.util import find_spec

from landshift.errors import LandshiftError

_MODULES = {
    "agent": ("openai", "mcp"),
    "dask": ("dask", "distributed"),
    "torch": ("torch", "accelerate", "numba", "onnx", "psutil", "safetensors", "tensorboard", "timm", "transformers"),
    "tune": ("optuna",),
    "web": ("nicegui", "rio_tiler"),
}


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def require_extra(extra: str, needed_by: str = "This command") -> None:
    if not has_extra(extra):
        raise LandshiftError(
            f"{needed_by} needs the '{extra}' extra. In landshift's source folder, run: pip install \".[{extra}]\""
        )
