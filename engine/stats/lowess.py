"""Cleveland's lowess as R computes it, with a span of 2/3 and no robustness steps."""

import numpy as np

from ..core.arrays import Floats
from .projection import Projection
from .sums import ratio


def _anchors(x: Floats) -> Floats:
    """R fits at points up to 1% of the range apart, and joins them with straight lines."""
    delta, anchors = 0.01 * (x[-1] - x[0]), [x[0]]
    while anchors[-1] < x[-1]:
        within = x[x.searchsorted(anchors[-1] + delta, side="right") - 1]
        anchors.append(within if within > anchors[-1] else x[x.searchsorted(anchors[-1], side="right")])
    return np.array(anchors)


class Lowess:
    """The smoother as a linear map, so that one set-up serves the real outcomes, simulated ones and the band."""

    def __init__(self, x: Floats, counts: Floats, weights: Floats) -> None:
        """`x` is sorted. Windows hold two thirds of the `counts`; `weights` are the rows' totals in each fit."""
        self.anchors = _anchors(x[counts > 0])
        everyone = np.repeat(x, counts.astype(np.intp))
        window = max(2, min(len(everyone), int(2 / 3 * len(everyone) + 1e-7)))
        left = np.searchsorted(everyone[: len(everyone) - window] + everyone[window:], 2 * self.anchors)
        reach = np.maximum(self.anchors - everyone[left], everyone[left + window - 1] - self.anchors)
        # Between these points the tricube is a polynomial, and the projection is exact.
        corners = np.concatenate([self.anchors - reach, self.anchors, self.anchors + reach])
        self._project = Projection(
            x, np.append(x.searchsorted(corners), x.searchsorted(self.anchors[reach == 0], "right"))
        )
        offset = self._project.nodes - self.anchors[:, None]
        kernel = np.abs(offset) / np.maximum(reach, 1e-300)[:, None]
        np.minimum(kernel, 1, out=kernel)
        kernel = 1 - kernel * kernel * kernel
        kernel *= kernel * kernel
        mass = self._project(weights[:, None])[:, 0]
        kernel /= (kernel @ mass)[:, None]
        centre = (kernel * offset) @ mass
        offset -= centre[:, None]
        offset_kernel = kernel * offset
        spread = (offset_kernel * offset) @ mass
        tilt = ratio(centre, np.where(spread > (0.001 * np.ptp(self.anchors)) ** 2, spread, 0))
        self._map = kernel - tilt[:, None] * offset_kernel

    def fit(self, events: Floats) -> Floats:
        """The smoothed risk at each anchor, for each column of weighted events."""
        smoothed: Floats = self._map @ self._project(events)
        return smoothed

    def variance(self, event_variance: Floats) -> Floats:
        return np.maximum(self._map**2 @ self._project(event_variance[:, None])[:, 0], 0)

    def covariance(self, event_variance: Floats) -> Floats:
        """Between the anchors."""
        return np.asarray(self._map * self._project(event_variance[:, None])[:, 0] @ self._map.T)
