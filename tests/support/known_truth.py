"""Takes a simulated study down the whole road, from its file to the summary's words, and judges what comes out."""

import re
from dataclasses import dataclass, field

import numpy as np

from engine.analysis.develop.options import DevelopOptions, Predictor
from engine.analysis.plan import Options, Plan
from engine.analysis.pooling.options import PoolingOptions
from engine.analysis.run import run
from engine.core.estimate import Estimate
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.matching.from_options import sources_from_options
from engine.matching.spec import Filter, Subgrouping
from engine.report.document import Paragraph
from engine.report.validation.subject import Subject
from engine.report.validation.summary import summary_blocks
from engine.report.validation.verdicts import judged
from engine.stats.links import LOGIT
from tests.support.known_designs import STUDIES, TERMS, YEARS, model_of, populations, simulate

ADVERSE = {
    "level": r"On average it (over|under)estimates",
    "spread": r"risks are too (extreme|alike)|did not clearly go with",
    "curve": r"curve is wrong",
    "ranking": r"does not separate|wrong way round",
    "update": r"The simplest update|No update fits these patients fully",
    "harm": r"does harm",
}
NAMES_THE_FAULT = {
    "doubled": r"On average it overestimates",
    "slope 0.6": r"risks are too extreme",
    "bent": r"curve is wrong",
}
MOST_BIAS = {"oe": 0.03, "overall oe": 0.03, "slope": 0.05, "updated slope": 0.05, "idle": 0.03}
LEAST = {"covered": 0.92, "forecast": 0.90, "named": 0.90}
MOST_ADVERSE, MOST_HARM = 0.07, 0.03


@dataclass
class Run:
    errors: dict = field(default_factory=dict)
    """Estimate less truth, relative for O/E."""
    covered: dict = field(default_factory=dict)
    forecast: dict = field(default_factory=dict)
    """The share of new populations that the prediction interval holds."""
    words: str = ""

    def record(self, name, found, truth):
        if isinstance(found, Estimate):
            self.errors[name] = found.value / truth - 1 if name.endswith("oe") else found.value - truth
        self.covered[name] = (
            isinstance(found, Estimate) and found.lower is not None and found.lower <= truth <= found.upper
        )


def plan_of(design, patients, path, **options):
    timed = {} if design.outcome == "binary" else {"time": "days", "time_unit": "days"}
    if design.outcome in ("fine_gray", "cause_specific"):
        timed |= {"events": ["1"], "competing": ["2"], "no_event": ["0"]}
    study = "study" if len(STUDIES[design.studies]) > 1 else ""
    (source,) = sources_from_options([TableSpec(path=str(path))], outcome="status", study=study, **timed)
    plan = Plan(sources=(source,), models=(model_of(design),), options=Options(**options))
    match design.task:
        case "update":
            return plan.replace(options=plan.options.replace(update=True))
        case "eligibility":
            rules = source.matching.replace(filters=(Filter(formula='group <> "earlier"'),))
            return plan.replace(sources=(source.replace(matching=rules),))
        case "subgroups":
            return plan.replace(options=plan.options.replace(subgroups=(Subgrouping(variable="group"),)))
        case "meta-regression":
            typed = {"feature": patients.groupby("study")["_feature"].first().to_dict()}
            return plan.replace(pooling=PoolingOptions(covariates=("feature",), typed_covariates=typed))
        case "bayesian":
            return plan.replace(pooling=PoolingOptions(bayesian=True))
        case "develop":
            develop = DevelopOptions(predictors=[Predictor(name=name) for name in (*TERMS[design.terms], "idle")])
            timing = plan.options.replace(horizon=YEARS if timed else None)
            return plan.replace(job="develop", models=(), develop=develop, options=timing)
    return plan


def run_once(design, seed, folder, **options):
    """At default settings, but for `options`."""
    patients, path = simulate(design, np.random.default_rng([seed, *design.name.encode()])), folder / f"{seed}.csv"
    written = patients.filter(regex="^[^_]")
    if design.task == "eligibility":
        written = written.reindex(range(len(written) + 500), method="ffill")
        written.loc[len(patients) :, ["group", "status"]] = "earlier", 1
    written.to_csv(path, index=False, float_format="%.7g")
    results = run(plan_of(design, patients, path, **{"seed": seed} | options), Progress())
    path.unlink()
    (validation,) = results.validations
    blocks = summary_blocks(Subject(results, validation))
    done = Run(words=" ".join(block.text for block in blocks if isinstance(block, Paragraph)))
    _judge_verdicts(done, design, patients, results)
    _judge_task(done, design, results)
    return done


def _judge_verdicts(done, design, patients, results):
    validation, true = results.validations[0], populations(design)
    verdicts, whole = judged(results, validation), validation.headline()
    truth = {"oe": np.exp(np.log(true.oe).mean()), "slope": true.slope.mean()}
    if design.task == "develop":
        # The model is a new one, fitted in these very studies: only the forecast has a truth of its own.
        true = true.assign(oe=true.oe / truth["oe"])
        truth["oe"] = 1.0
    # Harrell's c depends on the censoring, and so has no one true value.
    elif design.link is LOGIT:
        truth["c"] = LOGIT.risk(LOGIT.predictor(true.c).mean())
    for name, value in truth.items():
        found = verdicts.pooled and verdicts.pooled.find(name)
        # Where the studies truly differ, a common-effect verdict is about them, and not about the population.
        differ = design.fault or name == "c"
        done.record(name, found.mean if found and differ else verdicts.estimates.get(name), value)
        if found and found.prediction and name != "c":
            done.forecast[name] = true[name].between(*found.prediction).mean()
    if verdicts.pooled and whole:
        counted = patients[patients.study != "S1"] if design.censoring == "ends early" else patients
        done.record("overall oe", whole.result("oe"), counted["_risk"].sum() / counted["_predicted"].sum())


def _judge_task(done, design, results):
    analyses = results.pooling.analyses if results.pooling else ()
    if design.task == "subgroups":
        difference = next(pooled for pooled in analyses if pooled.source.difference)
        for name, truth in (("oe", 1), ("slope", 0), ("c", 0)):
            done.record(f"difference in {name}", difference.find(name).mean, truth)
    elif design.task == "meta-regression":
        effects = {each.quantity.name: each.estimate for each in analyses[0].regression.effects}
        done.record("effect on citl", effects["citl"], 0.3)
        done.record("effect on slope", effects["slope"], 0)
    elif design.task == "develop":
        for each in results.cross_validations[0].final.coefficients:
            done.record(each.term, each.result, TERMS[design.terms].get(each.term, 0))
    elif design.task == "update":
        (update,) = (each for each in results.validations[0].updates if each.variant == "intercept_slope")
        done.record("updated slope", update.coefficients[1][1], populations(design).slope.mean())


@dataclass(frozen=True)
class Figure:
    kind: str
    """bias, covered, forecast, adverse or named."""
    of: str
    value: float
    error: float
    """Its Monte Carlo standard error. For a share, that at the target."""
    limits: tuple

    def misses(self, errors):
        """Whether it is past its limits by so many standard errors."""
        return not self.limits[0] - errors * self.error <= self.value <= self.limits[1] + errors * self.error


def figures_of(design, runs):
    def mean(kind, name, values, limits):
        return Figure(kind, name, np.mean(values), np.std(values, ddof=1) / len(values) ** 0.5, limits)

    def share(kind, name, values, limits):
        target = limits[0] or limits[1]
        return Figure(kind, name, np.mean(values), (target * (1 - target) / len(values)) ** 0.5, limits)

    def said(pattern):
        return [bool(re.search(pattern, each.words)) for each in runs]

    figures = []
    for name in runs[0].covered:
        figures.append(share("covered", name, [each.covered[name] for each in runs], (LEAST["covered"], 1)))
        if most := MOST_BIAS.get(name):
            figures.append(
                mean("bias", name, [each.errors[name] for each in runs if name in each.errors], (-most, most))
            )
    for name in runs[0].forecast:
        figures.append(mean("forecast", name, [each.forecast.get(name, 0) for each in runs], (LEAST["forecast"], 1)))
    if design.is_perfect:
        for name, pattern in ADVERSE.items():
            figures.append(share("adverse", name, said(pattern), (0, MOST_HARM if name == "harm" else MOST_ADVERSE)))
    elif design.fault in NAMES_THE_FAULT:
        figures.append(share("named", design.fault, said(NAMES_THE_FAULT[design.fault]), (LEAST["named"], 1)))
    elif design.fault == "follows case mix":
        figures.append(
            share("adverse", "spread", said(f"{ADVERSE['spread']}|new intercept and slope"), (0, MOST_ADVERSE))
        )
    return figures
