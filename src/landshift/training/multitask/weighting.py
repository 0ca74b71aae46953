"""How the tasks' losses are weighed against each other. Each takes and gives one value for every task."""

import torch
from torch import Tensor, nn

_TINY = 1e-8
_TEMPERATURE = 2


class Equal(nn.Module):
    """Each loss is divided by its own value, so that no task leads by its scale."""

    def forward(self, losses: Tensor) -> Tensor:
        return losses / losses.detach().clamp(min=_TINY)

    def note(self, losses: Tensor) -> None:
        """Told each step's losses, over all passes and processes."""


class Uncertainty(Equal):
    """Kendall et al. 2018: each task's log variance is learnt."""

    def __init__(self, tasks: int) -> None:
        super().__init__()
        self.log_variances = nn.Parameter(torch.zeros(tasks))

    def forward(self, losses: Tensor) -> Tensor:
        return (-self.log_variances).exp() * losses + self.log_variances / 2


class Edwa(Equal):
    """Enhanced dynamic weight averaging (Shi et al. 2024): the task that fell least in the last epoch weighs most."""

    sums: Tensor
    """Of the losses in the epoch before last, the last one and this one."""
    steps: Tensor

    def __init__(self, tasks: int, epoch_steps: int) -> None:
        super().__init__()
        self._epoch_steps = epoch_steps
        self.register_buffer("sums", torch.zeros(3, tasks))
        self.register_buffer("steps", torch.tensor(0))

    def forward(self, losses: Tensor) -> Tensor:
        sizes = losses.detach().clamp(min=_TINY)
        alike = losses * (sizes.max() / sizes)
        if self.steps < 2 * self._epoch_steps:
            return alike
        ratios = self.sums[1] / self.sums[0].clamp(min=_TINY)
        return len(losses) * (ratios / _TEMPERATURE).softmax(0) * alike

    def note(self, losses: Tensor) -> None:
        self.sums[2] += losses
        self.steps += 1
        if self.steps % self._epoch_steps == 0:
            self.sums.copy_(torch.cat([self.sums[1:], torch.zeros_like(self.sums[:1])]))
