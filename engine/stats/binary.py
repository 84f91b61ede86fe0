"""The measures of a yes-or-no outcome. Where patients were lost, censoring weights multiply in."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.lazy import lazy
from .cells import Line
from .follow_up import FollowUp
from .logistic import fit_logistic_totals
from .measures import Formula, Measures, Precision
from .newton import Fit
from .sums import dot, sum_from_top, total, weighted_sum

# Past this change in log odds across a panel, a resample's slope is fitted again on the patients themselves.
_STEEPEST = 4.0


class BinaryMeasures(Measures):
    def _formulas(self) -> dict[str, Formula]:
        return {**super()._formulas(), "c": lambda _: self.auc, "mbc": self.model_based_c}

    def _variances(self) -> dict[str, Formula]:
        if isinstance(self.cells.observed, FollowUp):
            return {"observed": super()._variances()["observed"]}
        return {
            **super()._variances(),
            "c": lambda _: self.delong_variance,
            "citl": self.citl_variance,
            "slope": lambda line: self.calibration.covariance()[-1, -1:] / line.factor**2,
        }

    def precision(self, values: Mapping[str, Floats], line: Line, thresholds: Mapping[str, float]) -> Precision:
        precision = super().precision(values, line, thresholds)
        if not isinstance(self.cells.observed, FollowUp):
            for name, count in precision.denominators.items():
                if name in values and count > 0:
                    precision.variances[name] = values[name].item() * (1 - values[name].item()) / count
        return precision

    @property
    def scored(self) -> Floats:
        return self.known

    def expected(self, line: Line) -> Floats:
        return super().expected(line) * self._if_followed_to_horizon

    @lazy
    def delong_variance(self) -> Floats:
        influence = self.cells.pairs_at_horizon.influence(self.weights)
        events = self.weights * self.cells.observed.event[:, None]
        sides = (events, self.weights - events)
        return np.asarray(
            np.add(*(weighted_sum(influence**2, side) * total(side) / (total(side) - 1) for side in sides))
        )

    @lazy
    def _by_score(self) -> Floats:
        return self.cells.sum_by_rank(self.weights)

    def model_based_c(self, line: Line) -> Floats:
        risks, distinct, weights = self.cells.under(line), self.cells.first_of_each_rank, self._by_score
        cases = weights * risks.risk[distinct]
        controls = weights - cases
        with_self, tied = weighted_sum(risks.spared[distinct], cases), weighted_sum(cases, controls)
        not_above = sum_from_top(controls)
        concordant = weighted_sum(cases, not_above) - tied / 2 - with_self / 2
        return np.asarray(concordant / (total(cases) * not_above[-1] - with_self))

    def citl_variance(self, line: Line) -> Floats:
        risk = self.link.risk(line(self.cells.bounded_score) + self.citl(line))
        return 1 / weighted_sum(risk * (1 - risk), self.finite)

    @property
    def slope(self) -> Floats:
        return self.calibration.estimates[:, -1] * self._if_followed_to_horizon

    @lazy
    def calibration(self) -> Fit:
        """Of the outcome on a constant and the centred score."""
        cells = self.cells
        if cells.strata is not None:
            return cells.stratified_logistic.fit(self.finite)
        totals = dot(cells.event_moments, self.finite).T
        if not isinstance(self.estimate, BinaryMeasures):
            rate = np.clip(totals[:, :1] / total(self.finite)[:, None], 1e-6, 1 - 1e-6)
            return self._fit_line(
                cells.bounded_score, totals, self.finite, self.link.predictor(rate) * [1, 0] + [0, cells.likely_slope]
            )
        start = np.nan_to_num(self.estimate.calibration.estimates)
        fit = self._fit_line(cells.projection().nodes, totals, self.on_nodes, start)
        doubtful = ~(np.abs(fit.estimates[:, 1]) * cells.panel_width < _STEEPEST)
        if doubtful.any() and not cells.projection().exact:
            exact = self._fit_line(cells.bounded_score, totals[doubtful], self.finite[:, doubtful], start)
            fit.coefficients[doubtful], fit.converged[doubtful] = exact.coefficients, exact.converged
        return fit

    def _fit_line(self, score: Floats, totals: Floats, weights: Floats, start: Floats) -> Fit:
        design = np.stack([np.ones(len(score)), score - self.cells.mean_score]).T
        return fit_logistic_totals(design, totals, weights, start=start)
