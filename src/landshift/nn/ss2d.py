"""VMamba's two-dimensional selective scan block."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import Linear, channels_first, channels_last, depthwise, linear
from landshift.nn.scan import ScanWeights, four_way_scan
from landshift.nn.scan.operands import DIRECTIONS

_FIRST_STEPS = (0.001, 0.1)


class SS2D(nn.Module):
    """Channels last. The parameters have their published names."""

    def __init__(self, channels: int, *, states: int, gated: bool) -> None:
        super().__init__()
        inner, rank = 2 * channels, math.ceil(channels / 16)
        self.gated = gated
        self.in_proj = Linear(channels, 2 * inner if gated else inner, bias=False)
        self.conv2d = depthwise(inner, bias=gated)
        self.x_proj_weight = nn.Parameter(
            torch.empty(DIRECTIONS, rank + 2 * states, inner).uniform_(-1, 1) / inner**0.5
        )
        self.dt_projs_weight = nn.Parameter(torch.empty(DIRECTIONS, inner, rank).uniform_(-1, 1) / rank**0.5)
        steps = torch.empty(DIRECTIONS, inner).uniform_(*map(math.log, _FIRST_STEPS)).exp()
        self.dt_projs_bias = nn.Parameter(steps.expm1().log())  # the inverse of softplus
        self.A_logs = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(DIRECTIONS * inner, 1))
        self.Ds = nn.Parameter(torch.ones(DIRECTIONS * inner))
        self.out_norm = nn.LayerNorm(inner)
        self.out_proj = Linear(inner, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.in_proj(x)
        if self.gated:
            x, gate = x.chunk(2, dim=-1)
        x = channels_last(functional.silu(self.conv2d(channels_first(x.contiguous()))))
        coefficients = linear(x, self.x_proj_weight.flatten(0, 1).to(x.dtype)).unflatten(-1, (DIRECTIONS, -1))
        decay, skip = (tensor.unflatten(0, (DIRECTIONS, -1)) for tensor in (-self.A_logs.exp(), self.Ds))
        y = self.out_norm(
            four_way_scan(x, coefficients, ScanWeights(self.dt_projs_weight, self.dt_projs_bias, decay, skip))
        )
        return self.out_proj(y * functional.silu(gate) if self.gated else y)
