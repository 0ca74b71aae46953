"""From each pixel's distance to a score, with the help of its neighbours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.detectors.spectral.irmad import chi, inflation
from landshift.imagery.quantiles import quantile

Plane = NDArray[np.float32]

_OWN_WEIGHT = np.float32(0.1)
# However strong, a pixel lends its neighbours no more than this many thresholds; so the smoothed
# evidence crosses the threshold at a region's edge, not beyond it.
_MOST_LENT = 2
# On the edge of a strong change, a pixel with less than this share of it is mostly unchanged ground.
_EDGE_SHARE = 0.3
_STANDS_ALONE = 3
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Context:
    sigma_px: float

    @property
    def reach_px(self) -> int:
        return max(self._radius, 1) + 1

    def smooth(self, values: Plane, observed: NDArray[np.bool_]) -> Plane:
        if not self.sigma_px:
            return values.copy()
        size = (2 * self._radius + 1,) * 2
        if observed.all():
            around = cv2.GaussianBlur(values, size, self.sigma_px)
        else:
            weight = observed.astype(np.float32)
            total = np.maximum(cv2.GaussianBlur(weight, size, self.sigma_px), 1e-6)
            around = cv2.GaussianBlur(values * weight, size, self.sigma_px) / total
        return np.asarray(cv2.addWeighted(values, float(_OWN_WEIGHT), around, float(1 - _OWN_WEIGHT), 0), np.float32)

    def threshold(self, planes: Sequence[tuple[Plane, NDArray[np.bool_]]], bands: int, false_alarms: float) -> float:
        """The distance beyond which ground has changed, from distances and where they were observed.

        It is the larger of two limits on unchanged ground: the chi distribution's, and that of a
        log-normal fitted to the quietest half, for pairs whose noise varies from place to place.
        Neither depends on there being any change to find.
        """
        single = np.concatenate([distance[observed][::5] for distance, observed in planes])
        smoothed = np.concatenate([self.smooth(distance, observed)[observed][::5] for distance, observed in planes])
        in_theory = chi(bands, false_alarms)
        limit = float(inflation(single, bands)) * in_theory
        for _ in range(4):
            quiet = smoothed <= max(limit, smoothed.min())
            by_chi = max(float(quantile(single[quiet], 0.5)) / chi(bands, 0.5), 1) * in_theory
            lower, middle = (float(quantile(smoothed[quiet], share)) + 1e-3 for share in (0.25, 0.5))
            by_tail = middle * (middle / lower) ** (NormalDist().inv_cdf(false_alarms) / NormalDist().inv_cdf(0.25))
            limit = float(np.clip(by_tail, by_chi, 3 * by_chi))
        return limit

    def score(self, distance: Plane, observed: NDArray[np.bool_]) -> Plane:
        """From distances in thresholds, zero where not observed, to scores: 0.5 is the threshold."""
        evidence = self.smooth(np.minimum(distance, _MOST_LENT), observed)
        # Smoothing would lose a road one pixel wide: a strong pixel between two others stands alone.
        if (strong := (distance > _STANDS_ALONE).view(np.uint8)).any():
            in_line = (cv2.boxFilter(strong, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) >= 3) & (
                strong > 0
            )
            np.maximum(evidence, 1, out=evidence, where=in_line)
        if evidence.max() >= 1:
            evidence[~observed] = _MOST_LENT  # the rim of a cloud is no edge of a region
            strongest = cv2.dilate(distance, _NEIGHBOURS)
            on_edge = (cv2.erode(evidence, _NEIGHBOURS) < 1) & (strongest > _MOST_LENT)
            np.minimum(evidence, 0.99, out=evidence, where=on_edge & (distance < _EDGE_SHARE * strongest))
            # Within a region, the score goes on rising with the strength of the change.
            np.maximum(evidence, self.smooth(distance, observed), out=evidence, where=evidence >= 1)
        return evidence / (1 + evidence)

    @property
    def _radius(self) -> int:
        return math.ceil(2.25 * self.sigma_px)
