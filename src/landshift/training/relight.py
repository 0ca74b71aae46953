"""Another day's light, season and air, for images (N, band, row, col) from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional

from landshift.training.draws import factor, for_share, uniform


def relight(images: Tensor) -> Tensor:
    bands = images.shape[1]
    strength = uniform(images, 0.2, 1)

    x = _mix_bands(images, strength).clamp_(1e-4, 1)
    x = x.log_().mul_((factor(x, 1.7) * factor(x, 1.15, bands)) ** strength).exp_()  # a power, but quicker
    x = torch.lerp(x.mean((2, 3), keepdim=True), x, factor(x, 1.7) ** strength)
    x = for_share(x, 0.15, stretch)
    x *= (factor(x, 1.5) * factor(x, 1.25, bands)) ** strength
    x *= (_smooth_field(x, 3, 1) * 0.35 * strength).exp()
    x += strength * (uniform(x, -0.1, 0.1) + uniform(x, -0.04, 0.04, bands))
    return for_share(x, 0.2, _haze).clamp(0, 1)


def stretch(images: Tensor) -> Tensor:
    """Fill the range band by band, much as the percentile stretch of 16-bit imagery does."""
    spread, mean = torch.std_mean(images, (2, 3), keepdim=True)
    gain = (uniform(images, 0.16, 0.27) / (spread + 1e-3)).clamp(max=4)
    return (images - mean) * gain + uniform(images, 0.3, 0.55)


def _haze(images: Tensor) -> Tensor:
    haze = uniform(images, 0.1, 0.5) * (1 + 0.3 * _smooth_field(images, 4, 1))
    return torch.lerp(images, uniform(images, 0.65, 0.95) + uniform(images, -0.05, 0.05, images.shape[1]), haze)


def _mix_bands(images: Tensor, strength: Tensor) -> Tensor:
    """Change hue and saturation, and leave greys as they are, as seasons and sensors do."""
    count, bands = images.shape[:2]
    grey = images.mean(1, keepdim=True)
    mixing = uniform(images, -0.6, 0.6, bands * bands).view(count, bands, bands, 1) * strength
    mixing = mixing[..., 0] + torch.eye(bands, device=images.device)
    colour = (mixing @ (images - grey).flatten(2)).view(images.shape)
    return grey + colour * factor(images, 2.2) ** strength


def _smooth_field(images: Tensor, knots: int, channels: int) -> Tensor:
    values = uniform(images, -1, 1, channels * knots**2).view(-1, channels, knots, knots)
    return functional.interpolate(values, images.shape[2:], mode="bilinear", align_corners=True)
