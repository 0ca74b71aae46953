"""A network as the float32 ONNX graph that `detect` runs."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from torch import nn

from landshift.training.scoring import Scorer

_OPSET = 18


def export_onnx(net: nn.Module, *, bands: int, classes: int) -> onnx.ModelProto:
    """For a network on the CPU. `Scorer` gives the inputs and outputs; H and W are multiples of 32."""
    example = tuple(torch.zeros(1, bands, 64, 96, dtype=torch.uint8) for _ in range(2))
    sizes = {2: 32 * torch.export.Dim("rows"), 3: 32 * torch.export.Dim("cols")}
    with _quiet():
        program = torch.onnx.export(
            Scorer(net).eval(),
            example,
            input_names=["before", "after"],
            output_names=["score", "kind"] if classes > 2 else ["score"],
            dynamic_shapes=(sizes, sizes),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    return _without_provenance(program.model_proto)


def _without_provenance(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter records stack traces, and with them this machine's paths."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns about its own internals, which a user can do nothing about."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
