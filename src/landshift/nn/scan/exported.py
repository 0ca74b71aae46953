"""The recurrence as one traceable operator, and as standard ONNX."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from landshift.nn.scan import reference

recurrence = torch.library.custom_op("landshift::recurrence", reference.recurrence, mutates_args=())


@recurrence.register_fake
def _shape(steps: Tensor, x: Tensor, b: Tensor, c: Tensor, decay: Tensor) -> Tensor:
    return steps.new_empty(steps.shape)


def translations() -> dict[Callable[..., Any], Any]:
    """For `torch.onnx.export`'s `custom_translation_table`."""
    from landshift.nn.scan.onnx_loop import recurrence_in_onnx  # onnxscript is slow to import

    return {torch.ops.landshift.recurrence.default: recurrence_in_onnx}
