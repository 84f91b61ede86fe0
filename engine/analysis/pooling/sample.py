"""A set of studies as arrays, on the scales on which they are pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.estimate import Estimate
from ...core.words import listed
from ...stats.meta.few_events import bias_matters, linearise
from ...stats.meta.likelihood import Problem
from ...stats.scales import SCALES
from .options import Method
from .quantities import quantity, sign_of, stored_scale
from .results import Interval, Quantity, Study, StudySet


@dataclass(frozen=True, eq=False)
class Sample:
    studies: tuple[Study, ...]
    quantities: tuple[Quantity, ...]
    values: Floats
    """Studies × quantities, NaN where there is no estimate or no variance."""
    within: Floats
    """NaN where a correlation is unknown."""
    design: Floats
    turned: Floats
    """-1 for a quantity that the sheet gave the other way up."""

    @property
    def measures(self) -> tuple[str, ...]:
        return tuple(of.measure for of in self.quantities)

    @property
    def seen(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def problem(self) -> Problem:
        return Problem(self.values, self.within, self.design)

    def rows(self, keep: Bools) -> "Sample":
        studies = tuple(study for study, kept in zip(self.studies, keep, strict=True) if kept)
        return replace(
            self, studies=studies, values=self.values[keep], within=self.within[keep], design=self.design[keep]
        )

    def only(self, measures: Sequence[str]) -> "Sample":
        """These measures, in the studies that have any of them."""
        at = [self.measures.index(name) for name in measures]
        quantities = tuple(self.quantities[column] for column in at)
        narrow = Sample(
            self.studies, quantities, self.values[:, at], self.within[:, at][:, :, at], self.design, self.turned[at]
        )
        return narrow.rows(narrow.seen.sum(axis=1) > 0)

    def unknown_correlation(self) -> Bools:
        """The studies that have two measures and no correlation between them."""
        unknown: Bools = np.isnan(self.problem.padded_within).sum(axis=(1, 2)) > 0
        return unknown

    def impossible_correlation(self) -> Bools:
        within = self.problem.padded_within
        spread = np.sqrt(np.diagonal(within, axis1=1, axis2=2))
        impossible: Bools = np.linalg.eigvalsh(within / (spread[:, :, None] * spread[:, None, :]))[:, 0] < 1e-8
        return impossible

    def too_precise(self) -> Bools:
        """The studies whose variance would be lost to rounding beside the variation between studies."""
        variances = self.problem.variances
        scatter = np.nanvar(self.values, axis=0) + np.nanmedian(variances, axis=0)
        lost: Bools = (variances < 1e-10 * scatter).sum(axis=1) > 0
        return lost

    def assuming(self, correlation: float | None) -> "Sample":
        """With this in place of each unknown correlation, between the measures as the sheet gave them."""
        if correlation is None:
            return self
        spread = np.sqrt(self.problem.variances) * self.turned
        assumed = correlation * spread[:, :, None] * spread[:, None, :]
        return replace(self, within=np.where(np.isnan(self.within), assumed, self.within))

    def _from_counts(self) -> Bools:
        """The studies whose O/E has the variance that their counts give. A stated standard error is left as it is."""
        if "oe" not in self.measures:
            return np.zeros(len(self.studies), bool)
        j = self.measures.index("oe")
        events, sizes = np.array([(each.events, each.n or None) for each in self.studies], float).reshape(-1, 2).T
        from_counts = np.where(events == 0, 2, 1 / np.maximum(events, 1) - 1 / sizes)
        modelled = np.array([each.one_stage is not None for each in self.studies], bool)
        same: Bools = np.isclose(self.within[:, j, j], from_counts, 1e-9, 0)
        return np.asarray(self.seen[:, j] & ~modelled & np.isfinite(sizes) & same)

    def has_few_events(self) -> bool:
        """Whether O/E comes from counts so small that the usual weights would bias it."""
        if (counted := self._from_counts()).sum() < 2:
            return False
        one, events = self.only(["oe"]), [study.events for study in self.rows(counted).studies]
        return len(events) >= len(one.studies) / 2 and bias_matters(
            one.values[:, 0], one.within[:, 0, 0], np.array(events)
        )

    def allowing_for_few_events(self) -> "Sample":
        if (counted := self._from_counts()).sum() < 2:
            return self
        j, values, stretch = self.measures.index("oe"), self.values.copy(), np.ones_like(self.values)
        events, sizes = np.array([(study.events, study.n or None) for study in self.studies], float).T
        rates, seen = np.where(counted, np.clip(events, 0.5, sizes - 0.5) / sizes, np.nan), self.seen[:, j]
        found = linearise(values[seen, j], self.within[seen, j, j], rates[seen], sizes[seen], SCALES["log"])
        values[seen, j], stretch[seen, j] = found.values, found.stretch
        return replace(self, values=values, within=self.within * stretch[:, :, None] * stretch[:, None, :])

    def names(self, which: Bools) -> str:
        return listed([study.name for study in self.rows(which).studies], most=8)


def sample_of(source: StudySet, measures: Sequence[str], method: Method, *, own: bool = False) -> Sample:
    """With `own`, each study's own estimates, even where its working values are pooled."""
    k, m = len(source.studies), len(measures)
    values, within = np.full((k, m), np.nan), np.full((k, m, m), np.nan)
    for row, study in enumerate(source.studies):
        # Snell et al. pool each study's own estimates, which only a small study lacks.
        plain = own or (method == "snell2015" and not study.small)
        summary = study.summary if plain else study.one_stage or study.summary
        to = np.array([column for column, name in enumerate(measures) if name in summary.measures], dtype=int)
        if len(to):
            at = [summary.measures.index(measures[column]) for column in to]
            values[row, to] = np.array(summary.values)[at]
            within[row, to[:, None], to] = np.array(summary.covariance)[at][:, at]
    variances = np.diagonal(within, axis1=1, axis2=2)
    values[~(np.isfinite(values) & np.isfinite(variances) & (variances > 1e-20))] = np.nan
    quantities = tuple(quantity(name, source, method) for name in measures)
    stretch = np.ones((k, m))
    for column, of in enumerate(quantities):
        if stored_scale(of.measure, source.difference) == "logit" != of.scale:
            centre = values[:, column].copy()
            # A working value can lie far out, and holds only along the tangent at the mean.
            working = np.array([each.small and not own for each in source.studies], bool) & np.isfinite(centre)
            if working.any():
                centre[working] = np.nansum(centre / variances[:, column]) / np.nansum(
                    np.isfinite(centre) / variances[:, column]
                )
            share = SCALES["logit"].back(centre)
            stretch[:, column] = share * (1 - share)
            values[:, column] = share + stretch[:, column] * (values[:, column] - centre)
        values[:, column] *= sign_of(of.name)
        stretch[:, column] *= sign_of(of.name)
    turned = np.array(
        [sign_of(of.name) * sign_of(source.ratio_form) if of.measure == "oe" else 1.0 for of in quantities]
    )
    within *= stretch[:, :, None] * stretch[:, None, :]
    return Sample(source.studies, quantities, values, within, np.ones((k, 1)), turned)


def natural(of: Quantity, value: float) -> float:
    # Far beyond any real ratio, and short of overflow.
    return float(SCALES[of.scale].back(np.clip(value, -700, 700) if of.scale == "log" else value))


def natural_interval(of: Quantity, interval: Interval) -> Interval:
    return natural(of, interval[0]), natural(of, interval[1])


def natural_estimate(of: Quantity, value: float, se: float, multiple: float) -> Estimate:
    """From an estimate and its standard error on the pooling scale."""
    lower, upper = natural_interval(of, (value - multiple * se, value + multiple * se))
    shown = natural(of, value)
    with np.errstate(divide="ignore"):
        return Estimate(value=shown, se=se / SCALES[of.scale].derivative(shown), lower=lower, upper=upper)
