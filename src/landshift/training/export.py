"""A network as the float32 ONNX graph that `detect` runs."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from torch import nn

from landshift.bundles.bundle import Normalisation
from landshift.bundles.runtime import open_session
from landshift.nn.scan.exported import translations
from landshift.nn.scoring import Scorer

log = logging.getLogger(__name__)

_OPSET = 18


def export_if_possible(
    net: nn.Module, *, bands: int, classes: int, normalisation: Normalisation | None = None
) -> bytes | None:
    """The graph, if there is one that agrees with torch at a size other than the one traced."""
    if not getattr(net, "exports_to_onnx", True):
        return None
    log.info("Exporting to ONNX, which can take a minute or two; --no-onnx skips it.")
    pictures = torch.randint(256, (2, 1, bands, 128, 64), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    try:
        graph = export_onnx(
            net, bands=bands, classes=classes, normalisation=normalisation, tidy=False
        ).SerializeToString()
        found = open_session(graph).run(["score"], {"before": pictures[0].numpy(), "after": pictures[1].numpy()})[0]
        with torch.no_grad():
            torch.testing.assert_close(
                torch.from_numpy(found), Scorer(net, normalisation)(*pictures)[0], rtol=0, atol=2e-3
            )
    except Exception as error:  # a network can fail to export in any number of ways, and none should lose it
        log.warning(
            "The network does not export to ONNX (%s), so this bundle needs torch to run.", type(error).__name__
        )
        return None
    return graph


def export_onnx(
    net: nn.Module, *, bands: int, classes: int, normalisation: Normalisation | None = None, tidy: bool = True
) -> onnx.ModelProto:
    """For a network on the CPU. `Scorer` gives the inputs and outputs; H and W are multiples of 32.

    Quantising needs a `tidy` graph. ONNX Runtime tidies any other as it loads, and much faster.
    """
    # Large, since the exporter fixes any size that it meets as 1. Only its shape is used.
    example = tuple(torch.zeros(1, bands, 1024, 1536, dtype=torch.uint8) for _ in range(2))
    sizes = {2: 32 * torch.export.Dim("rows"), 3: 32 * torch.export.Dim("cols")}
    with _quiet():
        program = torch.onnx.export(
            Scorer(net, normalisation).eval(),
            example,
            input_names=["before", "after"],
            output_names=["score", "kind"] if classes > 2 else ["score"],
            dynamic_shapes=(sizes, sizes),
            opset_version=_OPSET,
            custom_translation_table=translations(),
            optimize=tidy,
            verbose=False,
        )
    assert program is not None
    return _without_provenance(program.model_proto)


def _without_provenance(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter records stack traces, and with them this machine's paths."""
    graphs = [model.graph, *(item.g for node in model.graph.node for item in node.attribute if item.HasField("g"))]
    parts: list[Any] = [model]
    for graph in graphs:
        del graph.value_info[:]
        parts += [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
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
