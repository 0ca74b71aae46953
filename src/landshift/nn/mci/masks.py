"""The mask branch: BI3 on the deepest level, fusion of the dates at every level, and a way back up."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import ConvNormRelu, Pointwise
from landshift.nn.mci.interaction import Interaction


def narrowing(inputs: int, outputs: int) -> nn.Module:
    """From a backbone's width to a slimmer branch's."""
    if inputs == outputs:
        return nn.Identity()
    return nn.Sequential(Pointwise(inputs, outputs, bias=False), nn.BatchNorm2d(outputs))


class Fusion(nn.Module):
    """Convolution-based bi-temporal fusion: two maps of `width` channels to one of twice as many."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.difference = nn.Sequential(Pointwise(width, width, bias=False), nn.BatchNorm2d(width))
        self.fuse = nn.Sequential(ConvNormRelu(3 * width, 2 * width), Pointwise(2 * width, 2 * width))

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        difference = self.difference(after - before) + _cosine(before, after)
        return self.fuse(torch.cat([before, difference, after], 1))


class MaskBranch(nn.Module):
    def __init__(
        self, encoded: Sequence[int], widths: Sequence[int], classes: int, *, layers: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(map(narrowing, encoded, widths))
        self.interaction = Interaction(widths[-1], layers=layers, heads=heads, dropout=dropout, residual=True)
        self.fusions = nn.ModuleList(map(Fusion, widths))
        self.rises = nn.ModuleList(
            nn.Sequential(
                Pointwise(2 * width, 2 * width, bias=False),
                nn.BatchNorm2d(2 * width),
                nn.ReLU(inplace=True),
                _doubling(2 * width, 2 * finer),
            )
            for width, finer in zip(widths, [widths[0], *widths], strict=False)
        )
        self.last_rise, self.head = _doubling(2 * widths[0], widths[0]), nn.Conv2d(widths[0], classes, 1)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        """From the backbone's maps of both dates, finest first, to logits."""
        *finer, deepest = (narrow(x) for narrow, x in zip(self.narrow, features, strict=True))
        dates = [*(x.chunk(2) for x in finer), self.interaction(deepest)]
        x = self.rises[-1](self.fusions[-1](*dates[-1]))
        for level in reversed(range(len(finer))):
            x = self.rises[level](x + self.fusions[level](*dates[level]))
        return self._logits(x)

    def _logits(self, x: Tensor) -> Tensor:
        """Nothing non-linear parts the last two layers, so they run as one, with no wide map at full size."""
        head: Tensor = self.head.weight.flatten(1)
        kernel = torch.einsum("imhw,cm->ichw", self.last_rise.weight, head)
        bias = functional.linear(self.last_rise.bias, head, self.head.bias)  # type: ignore[arg-type]
        return functional.conv_transpose2d(x, kernel, bias, stride=2, padding=1)


def _doubling(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)


def _cosine(first: Tensor, second: Tensor) -> Tensor:
    """Several times as fast as torch's own on a CPU, which autocast also widens to float32."""
    product, *squares = ((a * b).sum(1, keepdim=True) for a, b in ((first, second), (first, first), (second, second)))
    return product * (squares[0] * squares[1] + 1e-8).rsqrt()
