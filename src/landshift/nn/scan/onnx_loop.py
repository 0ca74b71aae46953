# onnxscript reads this source as a graph, so its annotations are ONNX types that mypy cannot follow.
# mypy: ignore-errors
"""`reference.recurrence` in ONNX's own operators."""

from onnxscript import FLOAT, graph, script
from onnxscript import opset18 as op


@script()
def recurrence_in_onnx(steps: FLOAT, x: FLOAT, b: FLOAT, c: FLOAT, decay: FLOAT) -> FLOAT:
    @graph()
    def advance(state, step, pushed, gate_in, gate_out):
        following = op.Exp(step * decay) * state + pushed * gate_in
        return following, op.ReduceSum(following * gate_out, [-1], keepdims=0)

    start = op.ConstantOfShape(op.Concat(op.Shape(x, start=1), op.Shape(b, start=3), axis=0))
    _, y = op.Scan(
        start,
        op.Unsqueeze(steps, [-1]),
        op.Unsqueeze(steps * x, [-1]),
        op.Unsqueeze(b, [-2]),
        op.Unsqueeze(c, [-2]),
        body=advance,
        num_scan_inputs=4,
    )
    return y
