"""Made the projects beside it, and their tidy files. It runs only on commit efe2539, and the samples never change.

All patients here are simulated, except those inside gbsg.cpmval, which is the first example saved with its data.
"""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from engine.analysis.develop.options import DevelopOptions, Predictor, StrategyOptions
from engine.analysis.plan import Options, Plan
from engine.analysis.pooling.options import Criterion, PoolingOptions, SummarySource
from engine.analysis.review.options import Judgement, ReviewOptions
from engine.analysis.run import run
from engine.core.duration import Duration
from engine.core.progress import Progress
from engine.data.spec import ColumnSpec, Join, TableSpec
from engine.matching import spec
from engine.models import model as whole
from engine.models import parts
from engine.project.file import Project, open_project, save_project
from engine.report.tidy import write_tidy

YEAR = Duration(value=1, unit="years")
QUICK = Options(resamples=40, optimism_resamples=10, imputations=2)
FEW = ("c", "slope", "oe", "citl", "eavg", "nb", "nb_excess")


def patients(name, sizes, seed):
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    age, smoker = random.normal(60, 10, len(site)).round(), random.integers(2, size=len(site))
    index = -1.4 + 0.06 * (age - 60) + 0.7 * smoker + random.normal(0, 0.3, len(sizes))[site]
    death, lost = 365 * random.exponential(np.exp(-index)), random.uniform(200, 1200, len(site))
    table = pd.DataFrame(
        {
            "id": np.arange(len(site)) + 1,
            "site": [f"Site {code + 1}" for code in site],
            "age": np.where(random.random(len(site)) < 0.1, np.nan, age),
            "smoking": np.array(["never", "current"])[smoker],
            "sex": random.choice(["female", "male"], len(site)),
            "days": np.ceil(np.minimum(death, lost)),
            "died": 1 * (death <= lost),
        }
    )
    table.to_csv(f"{name}.csv", index=False, float_format="%g")
    return table


def source(name, *, timed=True, study="site", table=None, **matching):
    timing = {"time_column": "days", "time_unit": "days"} if timed else {}
    recoding = spec.Recoding(levels=("1", "0"), values={"current": "1", "never": "0"})
    variables = (
        spec.VariableMatch(name="age", column="age", unit="years"),
        spec.VariableMatch(name="smoker", column="smoking", recodings=(recoding,)),
        spec.VariableMatch(name="ill", how="any", flags=(spec.Flag(column="smoking", values=recoding.values),)),
    )
    outcomes = (spec.OutcomeMatch(name="Death", events=(spec.EventMatch(column="died", **timing),)),)
    return spec.Source(
        name=name,
        dataset=name,
        table=table or TableSpec(path=str(Path(f"{name}.csv").resolve())),
        study_column=study,
        matching=spec.Matching(outcomes=outcomes, variables=variables, **matching),
    )


def model(name, form, **fields):
    variables = (whole.Variable(name="age", unit="years"), whole.Variable(name="smoker", kind="binary"))
    return whole.Model(name=name, form=form, horizon=YEAR, outcome="Death", variables=variables, **fields)


TERMS = (parts.Term(expression="age", coefficient=0.06, centre=60), parts.Term(expression="smoker", coefficient=0.7))
BASELINE = parts.BaselineTable(unit="years", times=(1,), values=(0.78,))
COX = model(
    "Cox",
    "cox",
    equations=(parts.Equation(terms=TERMS, baseline=BASELINE),),
    cutoffs=(0.3,),
    risk_groups=(whole.RiskGroup(name="Low", lowest=0), whole.RiskGroup(name="High", lowest=0.3)),
    derivation=whole.Derivation(size=2000, events=600, c=0.72),
    examples=(whole.WorkedExample(values=(("age", 60.0), ("smoker", 0.0)), risk=0.22),),
)
LOGISTIC = model("Logistic", "logistic", equations=(parts.Equation(terms=TERMS, intercept=-1.1),))
SCORE = model(
    "Score",
    "score",
    equations=(parts.Equation(terms=(parts.Term(expression="smoker", coefficient=1),)),),
    tables=(parts.PointsTable(rows="age", row_bands=("<60", ">=60"), points=((0,), (2,))),),
    risks=(parts.RiskRow(when="<2", risk=0.2), parts.RiskRow(when=">=2", risk=0.45)),
)
BROKEN = model(
    "Broken", "logistic", equations=(parts.Equation(terms=(parts.Term(expression="LN(-age)", coefficient=1),)),)
)


def save(name, plan, *, embed=False):
    save_project(Project(plan, run(plan, Progress()), embed, f"Format 1: {name}"), Path(f"{name}.cpmval"), Progress())


def write_tidy_files(project):
    with tempfile.TemporaryDirectory() as folder:
        for file in write_tidy(open_project(project, Progress()).project.results, Path(folder)):
            Path(f"{project.stem}.{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))


if __name__ == "__main__":
    patients("sites", [120] * 5 + [20] * 9 + [2], 1)
    for seed, name in enumerate(("north", "south", "west"), start=2):
        patients(name, [200], seed)
    west = pd.read_csv("west.csv")
    west[["id", "sex"]].to_csv("west-sex.csv", index=False)
    west.drop(columns="sex").to_csv("west.csv", index=False, float_format="%g")

    eligible = source("sites", filters=(spec.Filter(formula="id > 3", label="Enrolled after the pilot"),))
    options = QUICK.replace(update=True, subgroups=(spec.Subgrouping(variable="sex"),), measures=FEW)
    compared = StrategyOptions(compare=True, chosen=("local", "average"))
    save("validate", Plan(sources=(eligible,), models=(COX, LOGISTIC), options=options, strategies=compared))

    joined = TableSpec(
        path=str(Path("west.csv").resolve()),
        columns=(ColumnSpec(name="age", missing=("999",)),),
        joins=(Join(table=TableSpec(path=str(Path("west-sex.csv").resolve()), identifier="id"), key="id"),),
    )
    trials = (source("north", study=""), source("south", study=""), source("west", study="", table=joined))
    trials += (source("sites", timed=False),)
    judged = Judgement(model="Score", dataset="south", decision="reject", comment="Too old", matches={"Population": 80})
    review = ReviewOptions(judgements=(judged,))
    updating = QUICK.replace(update=True, measures=FEW, resamples=0)
    save("review", Plan(sources=trials, models=(COX, SCORE, BROKEN), options=updating, review=review))

    predictors = (Predictor(name="age", form="spline", knots=3), Predictor(name="smoking"), Predictor(name="sex"))
    develop = DevelopOptions(predictors=predictors, backward=True)
    followed = QUICK.replace(horizon=YEAR, measures=FEW)
    save("develop", Plan(job="develop", sources=(source("sites"),), options=followed, develop=develop))

    random = np.random.default_rng(5)
    rows = {
        "study": [f"Study {1 + row % 8}" for row in range(16)],
        "strategy": [1] * 8 + [2] * 8,
        "n": 900,
        "events": 120,
    }
    rows |= {"c": random.normal(0.74, 0.03, 16).round(3), "se_c": 0.02, "slope": random.normal(1, 0.12, 16).round(2)}
    rows |= {"se_slope": 0.08, "mean_age": np.tile(random.normal(60, 5, 8).round(), 2)}
    pd.DataFrame(rows).to_csv("summaries.csv", index=False)
    good = (Criterion(measure="c", lower=0.7), Criterion(measure="slope", lower=0.85, upper=1.15))
    pooling = PoolingOptions(
        by="strategy", good=good, within_correlation=0.5, leave_one_out=True, covariates=("mean_age",), bayesian=True
    )
    save(
        "pool", Plan(job="pool", summaries=(SummarySource(path=str(Path("summaries.csv").resolve())),), pooling=pooling)
    )

    patients("inside", [300], 6)
    save(
        "inside",
        Plan(
            sources=(source("inside", timed=False, study=""),), models=(LOGISTIC.replace(horizon=None),), options=QUICK
        ),
        embed=True,
    )
    Path("inside.csv").unlink()
    for project in Path().glob("*.cpmval"):
        write_tidy_files(project)
