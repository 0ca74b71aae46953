"""Rewrite an exported float graph to run on 8-bit integers.

ONNX Runtime's own quantiser leaves Max and Min in float, and converts the pixels to float and back.
Here everything from the input bytes to the logits stays in integers. An operator that is not known
here runs in float, and so does whatever follows it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import NodeProto, helper, numpy_helper

from landshift.nn.scoring import CENTRE, SPREAD
from landshift.training.calibration import Sample, measure

WEIGHT_LIMIT = 63
"""Without VNNI, x86 CPUs add two uint8 × int8 products in 16 bits: 2 × 255 × 63 cannot overflow."""
_LOGIT_LIMIT = 8.0
"""A sigmoid is flat beyond this, so the 256 levels are better spent inside."""
_CHANNEL_MULTIPLE = 4
"""ONNX Runtime's fast convolution needs a multiple of this many input channels."""
_SELECTING = {"Concat", "DepthToSpace", "Max", "MaxPool", "Min", "Split"}
"""These only move or pick values, so they work on the integers as they are."""
_CONTRIB = "com.microsoft"


@dataclass(frozen=True)
class _Integers:
    """A uint8 tensor that stands for (value - zero) × scale."""

    name: str
    scale: float
    zero: int


def quantise(model: onnx.ModelProto, samples: Sequence[Sample]) -> onnx.ModelProto:
    """`model` comes from `export_onnx`; `samples` should span the imagery that it will see."""
    rewriter = _Rewriter(model, samples)
    for node in model.graph.node:
        rewriter.rewrite(node)
    needed = {output.name for output in model.graph.output}
    nodes: list[NodeProto] = []
    for node in reversed(rewriter.nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.insert(0, node)
    constants = [numpy_helper.from_array(v, name) for name, v in rewriter.constants.items() if name in needed]
    return helper.make_model(
        helper.make_graph(nodes, "int8", model.graph.input, model.graph.output, constants),
        opset_imports=[*model.opset_import, helper.make_opsetid(_CONTRIB, 1)],
        ir_version=model.ir_version,
    )


class _Rewriter:
    """Every float tensor keeps its name, if only behind a DequantizeLinear that nothing reads."""

    def __init__(self, model: onnx.ModelProto, samples: Sequence[Sample]) -> None:
        graph = model.graph
        self.nodes: list[NodeProto] = []
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self._readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
        self._integers = {
            self._normalised(pixels.name): _Integers(pixels.name, 1 / SPREAD, CENTRE) for pixels in graph.input
        }
        convs = [node for node in graph.node if node.op_type == "Conv"]
        sums = [node for node in graph.node if node.op_type == "Add"]
        watched = {node.input[0] for node in convs} | {self._rectified(node) for node in convs + sums}
        self._activations = measure(model, sorted(watched), samples)
        for node in graph.node:
            # Only where nothing but the score reads them: between kinds of change, large logits still decide.
            alone = node.op_type == "DepthToSpace" and (len(graph.output) == 1 or self._feeds_sigmoid(node))
            if alone and (logit := node.input[0]) in self._activations:
                self._activations[logit] = replace(self._activations[logit], low=-_LOGIT_LIMIT, high=_LOGIT_LIMIT)

    def rewrite(self, node: NodeProto) -> None:
        variables = [name for name in node.input if name and name not in self.constants]
        inputs = [self._integers[name] for name in variables if name in self._integers]
        outputs = self._on_integers(node, inputs) if inputs and len(inputs) == len(variables) else []
        if not outputs:
            self.nodes.append(node)
        for name, integers in zip(node.output, outputs, strict=False):
            self._integers[name] = integers
            self._emit("DequantizeLinear", self._operands(integers), [name])

    def _on_integers(self, node: NodeProto, inputs: list[_Integers]) -> list[_Integers]:
        first = inputs[0]
        if node.op_type == "Conv" and len(inputs) == 1:
            return [self._conv(node, first)]
        if node.op_type == "Add" and len(inputs) == 2:
            total = self._output_of(node)
            operands = [*self._operands(first), *self._operands(inputs[1]), *self._operands(total)[1:]]
            self._emit("QLinearAdd", operands, [total.name], domain=_CONTRIB)
            return [total]
        if node.op_type == "Relu" and first.zero == 0:
            return [first]
        nearest = node.op_type == "Resize" and any(a.name == "mode" and a.s == b"nearest" for a in node.attribute)
        alike = all((other.scale, other.zero) == (first.scale, first.zero) for other in inputs)
        if alike and (nearest or node.op_type in _SELECTING):
            outputs = [replace(first, name=f"{name}_u8") for name in node.output]
            operands = [self._integers[name].name if name in self._integers else name for name in node.input]
            self._emit(node.op_type, operands, [output.name for output in outputs], like=node)
            return outputs
        return []

    def _conv(self, node: NodeProto, source: _Integers) -> _Integers:
        weights = self.constants[node.input[1]]
        bias = self.constants[node.input[2]] if len(node.input) > 2 else np.zeros(len(weights))
        # The floor keeps the bias of an all but dead channel within 32 bits.
        floor = np.abs(bias) / source.scale / 2**30 + 1e-12
        scales = np.maximum(np.abs(weights).max((1, 2, 3)) / WEIGHT_LIMIT, floor).astype(np.float32)
        levels = np.round(weights / scales[:, None, None, None])
        means = self._activations[node.input[0]].channel_means
        if len(means) == weights.shape[1]:  # not grouped
            # Rounding moves each channel's mean, and the bias can move it back (Nagel et al. 2019).
            bias = bias + (weights - levels * scales[:, None, None, None]).sum((2, 3)) @ means
            if len(means) % _CHANNEL_MULTIPLE and _halves(node, levels.shape[2:]):
                folded = replace(source, name=f"{node.output[0]}_folded")
                self.nodes.append(helper.make_node("SpaceToDepth", [source.name], [folded.name], blocksize=2))
                source, (node, levels) = folded, _on_folded_pixels(node, levels)
        output = self._output_of(node)
        operands = [
            *self._operands(source),
            self._constant(levels, np.int8),
            self._constant(scales, np.float32),
            self._constant(0, np.int8),
            *self._operands(output)[1:],
            self._constant(np.round(bias / (scales * source.scale)), np.int32),
        ]
        self._emit("QLinearConv", operands, [output.name], like=node)
        return output

    def _output_of(self, node: NodeProto) -> _Integers:
        seen = self._activations[self._rectified(node)]
        scale = max(seen.high - seen.low, 1e-6) / 255
        return _Integers(f"{node.output[0]}_u8", scale, round(-seen.low / scale))

    def _rectified(self, node: NodeProto) -> str:
        """The node's output, after the ReLU if only that reads it: uint8 then clips at zero for nothing."""
        readers = self._readers[node.output[0]]
        return readers[0].output[0] if [reader.op_type for reader in readers] == ["Relu"] else node.output[0]

    def _feeds_sigmoid(self, node: NodeProto) -> bool:
        return [reader.op_type for reader in self._readers[node.output[0]]] == ["Sigmoid"]

    def _normalised(self, name: str) -> str:
        """The tensor that `scoring.normalise` makes of an input."""
        for op_type in ("Cast", "Sub", "Div"):
            name = next(node.output[0] for node in self._readers[name] if node.op_type == op_type)
        return name

    def _operands(self, tensor: _Integers) -> list[str]:
        return [tensor.name, self._constant(tensor.scale, np.float32), self._constant(tensor.zero, np.uint8)]

    def _constant(self, value: ArrayLike, dtype: type[np.generic]) -> str:
        name = f"q{len(self.constants)}"
        self.constants[name] = np.asarray(value).astype(dtype)
        return name

    def _emit(
        self, op_type: str, inputs: list[str], outputs: list[str], *, like: NodeProto | None = None, domain: str = ""
    ) -> None:
        node = helper.make_node(op_type, inputs, outputs, domain=domain)
        node.attribute.extend(like.attribute if like else [])
        self.nodes.append(node)


def _halves(conv: NodeProto, kernel: tuple[int, ...]) -> bool:
    """Whether a convolution has stride 2 and a square, odd, centred kernel."""
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in conv.attribute}
    reach = kernel[0] // 2
    shape = (kernel, given.get("strides"), given.get("pads"), given.get("dilations", [1, 1]))
    return shape == ((2 * reach + 1,) * 2, [2, 2], [reach] * 4, [1, 1])


def _on_folded_pixels(conv: NodeProto, kernel: np.ndarray) -> tuple[NodeProto, np.ndarray]:
    """The same convolution at stride 1, for an input whose 2×2 pixels have been moved into its channels."""
    outputs, inputs, side, _ = kernel.shape
    reach, half = side // 2, (side + 1) // 2
    # One more row and column of zeros, on the side that makes the kernel start at an even pixel.
    extra = (reach % 2, 1 - reach % 2)
    cells = np.pad(kernel, [(0, 0), (0, 0), extra, extra]).reshape(outputs, inputs, half, 2, half, 2)
    ahead, behind = (reach + 1) // 2, reach // 2
    node = helper.make_node("Conv", conv.input, conv.output, pads=[ahead, ahead, behind, behind])
    return node, cells.transpose(0, 3, 5, 1, 2, 4).reshape(outputs, 4 * inputs, half, half)
