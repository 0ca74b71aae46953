"""Quantiles of samples. NumPy's own select several ranks at once, which is five times slower than one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantile(values: NDArray[Any], share: float) -> Any:
    """As `np.quantile` along the last axis, for finite floats."""
    rank, fraction = divmod(share * (values.shape[-1] - 1), 1)
    ordered = np.partition(values, rank := int(rank))
    below = ordered[..., rank]
    return below + fraction * (ordered[..., rank + 1 :].min(axis=-1) - below) if fraction else below
