"""The one place that imports ONNX Runtime, so that its telemetry is always off."""

import os
from pathlib import Path

from landshift.errors import ModelError

# ONNX Runtime reads this as it loads; its disable_telemetry_events() can come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_FATAL_ONLY = 4


def open_session(model: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """Load an ONNX graph for the CPU. Several Python threads may run the session at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    name = "The ONNX graph" if isinstance(model, bytes) else str(model)
    way_out = "Copy the bundle again, or make it again with `landshift train`."
    try:
        graph = model if isinstance(model, bytes) else model.read_bytes()
    except OSError as error:
        raise ModelError(f"{name} cannot be read ({error.strerror}). {way_out}") from error
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        cause = str(error).strip().rpartition(" : ")[2].rstrip(".")
        raise ModelError(f"{name} is damaged or is not an ONNX model ({cause}). {way_out}") from error
