"""One meta-analysis: which measures are fitted together, and what may be said from how many studies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from ...core.arrays import Floats
from ...core.estimate import Estimate, NotEstimable, Result
from ...core.lazy import lazy
from ...stats.meta.univariate import typical_variance
from ...stats.scales import SCALES, critical_value
from ..one_stage import ONE_STAGE_MEASURES
from .criteria import criteria_text, default_criteria, pooling_limits
from .fits import BayesianFit, Fit, LikelihoodFit, OneStageFit, Settings
from .options import Criterion
from .quantities import available, canonical, in_text
from .results import PooledMeasure, Scenario, StudySet
from .sample import Sample, natural_estimate, sample_of

FEWEST_FOR_A_JOINT_FIT = 5

_MAIN = ("c", "slope", "oe", "citl", "d")
# They correlate at ±1 within a study, so no fit holds both.
_LEVEL_MEASURES = frozenset(("oe", "citl"))


@dataclass(frozen=True, eq=False)
class Analysis:
    source: StudySet
    given: Sample
    """With unknown correlations still unknown."""
    settings: Settings
    _fits: dict[tuple[str, ...], Fit] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, source: StudySet, settings: Settings) -> "Analysis":
        options, known = settings.options, available(source)
        wanted = [name for name in dict.fromkeys(map(canonical, options.measures)) if name in known]
        sample = sample_of(source, wanted if options.measures else known, options.method)
        return cls(source, sample.rows(np.array([s.name not in options.left_out for s in source.studies])), settings)

    def changed(self, sample: Sample | None = None, **options: object) -> "Analysis":
        settings = replace(self.settings, options=self.settings.options.replace(**options))
        return Analysis(self.source, sample or self.given, settings)

    @lazy
    def sample(self) -> Sample:
        return self.given.assuming(self.settings.options.within_correlation)

    @lazy
    def few_events(self) -> bool:
        plain = self.settings.options.method == "snell2015" or self.source.local_intercept
        return not plain and self.sample.has_few_events()

    @lazy
    def counts(self) -> dict[str, int]:
        """The studies that have each measure, less one for each covariate."""
        counts = self.sample.seen.sum(axis=0) - (self.sample.design.shape[1] - 1)
        return {name: int(count) for name, count in zip(self.sample.measures, counts, strict=True) if count > 0}

    @lazy
    def criteria(self) -> tuple[Criterion, ...]:
        if self.source.difference:
            return ()
        return self.settings.options.good or default_criteria(self.counts, self.settings.options.method)

    @lazy
    def main(self) -> tuple[str, ...]:
        """The measures that the main fit would hold, were there no obstacle."""
        options = self.settings.options
        usual = ONE_STAGE_MEASURES if self._is_one_stage else _MAIN
        chosen = [name for name in self.counts if options.measures or name in usual]
        names = [name for name in chosen if self.counts[name] >= self._fewest]
        if _LEVEL_MEASURES.issubset(names):
            # Snell et al. print the fit with citl.
            names.remove("oe" if options.method == "snell2015" else "citl")
        return tuple(names)

    @property
    def _is_one_stage(self) -> bool:
        return self.source.is_one_stage and self.settings.options.method != "snell2015"

    @property
    def _fewest(self) -> int:
        return 2 if self.settings.options.bayesian else FEWEST_FOR_A_JOINT_FIT

    def obstacle(self, measures: Sequence[str]) -> str:
        """Why these measures say nothing of a new population together. Empty if they can."""
        if absent := [name for name in measures if name not in self.counts]:
            return f"The {in_text(absent[0])} is not among the measures pooled."
        if min(self.counts[name] for name in measures) < 2:
            return "A single study says nothing of how performance varies."
        if min(self.counts[name] for name in measures) < self._fewest:
            return (
                f"With fewer than {FEWEST_FOR_A_JOINT_FIT} {self.source.unit}, too little is known of how performance "
                "varies between them. The Bayesian option allows for that."
            )
        return self._joint_obstacle(measures) if len(measures) > 1 else ""

    def _joint_obstacle(self, measures: Sequence[str]) -> str:
        if not self.settings.options.multivariate:
            return "Each measure was pooled alone, as chosen."
        if _LEVEL_MEASURES.issubset(measures):
            return "O/E and calibration-in-the-large say the same thing, and cannot share a fit. Keep one of them."
        sample = self.sample.only(measures)
        if (sample.seen.T.astype(int) @ sample.seen).min() < min(3, self._fewest):
            return "Too few studies report these measures together."
        if (unknown := sample.unknown_correlation()).any():
            where = "" if unknown.sum() == (sample.seen.sum(axis=1) > 1).sum() else f" for {sample.names(unknown)}"
            remedy = "Run the bootstrap, or state one" if self.source.key.dataset else "State one"
            return f"The within-study correlations are unknown{where}. {remedy}, to pool the measures together."
        if (precise := sample.too_precise()).any():
            return f"A standard error of {sample.names(precise)} is all but 0, which no joint fit can take. Check it."
        if (impossible := sample.impossible_correlation()).any():
            return (
                f"The within-study correlations of {sample.names(impossible)} cannot all be true, or make one measure "
                "a copy of the others (they are not positive definite). Check them, or pool fewer measures."
            )
        return ""

    def fit(self, measures: tuple[str, ...]) -> Fit:
        if measures not in self._fits:
            self.settings.progress.check()
            sample = self.sample.only(measures)
            sample = sample.allowing_for_few_events() if self.few_events else sample
            likelihood = OneStageFit if self._is_one_stage and len(measures) > 1 else LikelihoodFit
            kind = BayesianFit if self.settings.options.bayesian else likelihood
            self._fits[measures] = kind(sample, self.settings, self._local_variance(sample))
        return self._fits[measures]

    @lazy
    def joint(self) -> Fit | None:
        return self.fit(self.main) if len(self.main) > 1 and not self.obstacle(self.main) else None

    @property
    def fits(self) -> tuple[Fit, ...]:
        return tuple(self._fits.values())

    def _with_main(self, measures: Sequence[str]) -> tuple[str, ...]:
        """The main fit's measures and these, which displace the other of O/E and citl."""
        displaced = _LEVEL_MEASURES.difference(measures) if _LEVEL_MEASURES.intersection(measures) else frozenset()
        return (*(name for name in self.main if name not in displaced), *(m for m in measures if m not in self.main))

    def fit_for(self, measure: str) -> Fit:
        """The fit that supplies one measure's figures."""
        if self.joint and measure in self.main:
            return self.joint
        second = self._with_main([measure])
        swaps = measure in _LEVEL_MEASURES and not self.settings.options.bayesian
        return self.fit(second if self.joint and swaps and not self.obstacle(second) else (measure,))

    def _local_variance(self, sample: Sample) -> Floats:
        extra, new_events = np.zeros(len(sample.measures)), self.settings.options.new_site_events
        if not self.source.local_intercept:
            return extra
        fitted = _LEVEL_MEASURES | (
            {"slope"} if self.source.key.variant in ("intercept_slope", "flexible", "refit") else set()
        )
        for j in (j for j, name in enumerate(sample.measures) if name in fitted):
            one = sample.only([sample.measures[j]])
            variances, events = one.within[:, 0, 0], np.array([study.events or 0 for study in one.studies])
            if new_events and events.any():
                extra[j] = np.mean((variances * events)[events > 0]) / new_events
            else:
                extra[j] = typical_variance(variances)
        return extra

    def pooled(self, measure: str) -> PooledMeasure:
        if self.counts[measure] >= FEWEST_FOR_A_JOINT_FIT:
            return self.fit_for(measure).pooled(measure)
        one = self.sample.only([measure])
        weights, multiple = 1 / one.within[:, 0, 0], critical_value(self.settings.level)
        mean = float(np.average(one.values[:, 0], weights=weights))
        common = natural_estimate(one.quantities[0], mean, weights.sum() ** -0.5, multiple)
        if self.counts[measure] > 1:
            return self.fit_for(measure).pooled(measure).replace(common=common)
        return PooledMeasure(
            quantity=one.quantities[0],
            approach="single study",
            k=1,
            mean=common,
            note=f"Only {one.studies[0].name} has it, so there is nothing to pool.",
        )

    def p_good(self, criteria: Sequence[Criterion]) -> Result:
        measures = tuple(rule.measure for rule in criteria)
        if not measures:
            return NotEstimable(reason="No criteria of good performance are set for these measures.")
        if reason := self.obstacle(measures):
            return NotEstimable(reason=reason)
        if len(measures) == 1:
            fit = self.fit_for(measures[0])
        else:
            wide = self._with_main(measures)
            fit = self.fit(measures if self.obstacle(wide) else wide)
        return Estimate(value=fit.probability(criteria), note=f"Good is {criteria_text(criteria)}.")

    def could_be_good(self, pooled: Sequence[PooledMeasure]) -> bool:
        """Whether, at the best ends of the intervals for each mean and τ, 4 in 5 populations would do well."""
        chance = 1.0
        for rule in self.criteria:
            found = next(each for each in pooled if each.quantity.measure == rule.measure)
            lower, upper = pooling_limits(rule, found.quantity)
            ends = SCALES[found.quantity.scale].forward(np.array([found.mean.lower, found.mean.upper], float))
            mean, tau = np.clip((lower + upper) / 2, *ends), max((found.tau_interval or (0, 0))[0], 1e-9)
            chance *= special.ndtr((upper - mean) / tau) - special.ndtr((lower - mean) / tau)
        return bool(chance >= 0.8)

    def scenario(self, label: str, measures: Sequence[str], criteria: Sequence[Criterion]) -> Scenario:
        pooled = tuple(self.pooled(name) for name in measures if name in self.counts)
        return Scenario(label=label, measures=pooled, p_good=self.p_good(criteria))
