"""What the meta-analysis kernels leave in the results."""

from ...core.frozen import Frozen


class Region(Frozen):
    """The points x of two measures with (x - centre)' inverse(shape) (x - centre) at most radius²."""

    centre: tuple[float, float]
    shape: tuple[tuple[float, float], tuple[float, float]]
    radius: float


class Convergence(Frozen):
    """The worst figures over a sampler's parameters."""

    draws: int
    effective_draws: float
    r_hat: float

    @property
    def passed(self) -> bool:
        return self.effective_draws >= 1000 and self.r_hat <= 1.05
