"""Pooling as it follows a validation, and across sites that keep their patients."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from engine.analysis.plan import Options, Plan
from engine.analysis.pooling.options import PoolingOptions
from engine.analysis.pooling.run import repool
from engine.analysis.results import Results
from engine.analysis.run import run
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.matching.from_options import sources_from_options
from engine.models.model import risk_column_model
from engine.report.document import Paragraph
from engine.report.pooling.methods import pooling_methods
from engine.report.pooling.sections import pooling_chapters, pooling_sections
from engine.report.pooling.site import disclosure_warning, write_site_summary
from tests.support import trials
from tests.support.pooling import pool_file

MEASURES = ("c", "slope", "oe", "citl")


def patients(sizes, tau=0.3, men=0.0):
    random = np.random.default_rng(1)
    study = np.repeat(np.arange(len(sizes)), sizes)
    score, sex = random.normal(-1.5, 1, len(study)), random.integers(2, size=len(study))
    truth = special.expit(score + random.normal(0, tau, len(sizes))[study] + men * sex)
    risks = {"risk": special.expit(score), "noisy": special.expit(score + random.normal(0, 1, len(study)))}
    columns = {"site": [f"S{code}" for code in study], "sex": np.array(["F", "M"])[sex], **risks}
    return pd.DataFrame(columns | {"died": random.binomial(1, truth)})


def validate(folder, frames, *, study="", risks=("risk",), apart=False, pooling=None, **options):
    specs, models = [], tuple(map(risk_column_model, risks))
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        specs.append(TableSpec(path=str(folder / f"{name}.csv")))
    groups = [[spec] for spec in specs] if apart else [specs]
    sources = [s for group in groups for s in sources_from_options(group, outcome="died", study=study, models=models)]
    settings = Options(**{"resamples": 200, "measures": MEASURES} | options)
    plan = Plan(sources=tuple(sources), models=models, options=settings, pooling=pooling or PoolingOptions())
    return run(plan, Progress())


def numbers(pooled):
    return [x for m in pooled.measures for x in (m.mean.value, m.mean.lower, *m.prediction, m.tau)] + [
        pooled.p_good.value
    ]


def words(results):
    sections = [s for v in results.validations for s in pooling_sections(results, v)]
    sections += [s for chapter in pooling_chapters(results) for s in chapter.sections]
    blocks = [*(block for section in sections for block in section.blocks), *pooling_methods(results)]
    return " ".join(block.text if isinstance(block, Paragraph) else block.title for block in blocks)


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_sites_that_send_summaries_get_the_result_of_the_joined_data(tmp_path, ending):
    sites = dict(list(patients([400] * 6).groupby("site")))
    (joined,) = validate(tmp_path, sites, pooling=PoolingOptions(covariates=("Event rate",))).pooling.analyses
    sheets = []
    for name, frame in sites.items():
        alone = validate(tmp_path, {name: frame})
        assert alone.pooling is None and disclosure_warning(alone) is None
        sheets += write_site_summary(alone, tmp_path / f"{name} summary.{ending}")
    pooling = pool_file(*sheets, covariates=("Event rate",))
    (coordinated,) = pooling.analyses
    assert numbers(coordinated) == pytest.approx(numbers(joined), abs=1e-6)
    assert coordinated.regression.tests[0].p_value == pytest.approx(joined.regression.tests[0].p_value, abs=1e-6)
    assert not pooling.findings


def test_so_do_sites_that_impute(tmp_path):
    sources, models = [], [trials.logistic("Model", -1.5, {"a": 1.0, "b": 0.5})]
    for site in range(6):
        columns = trials.patients(600, site, site / 10 - 1.8, a=1.0, b=0.5)
        columns["a"][: 20 * site] = np.nan
        sources.append(trials.trial(tmp_path, f"S{site}", columns))

    def results(own):
        return run(trials.plan_of(own, models, resamples=100, imputations=4, measures=MEASURES), Progress())

    (joined,) = results([source.replace(dataset="All") for source in sources]).pooling.analyses
    sheets = [write_site_summary(results([source]), tmp_path / f"{source.name} summary.csv")[0] for source in sources]
    (coordinated,) = pool_file(*sheets).analyses
    assert coordinated.find("oe").k == 6
    assert numbers(coordinated) == pytest.approx(numbers(joined), abs=1e-6)


def test_a_site_with_under_ten_events_is_warned(tmp_path):
    assert "under 10 for tiny" in disclosure_warning(validate(tmp_path, {"tiny": patients([30])})).message


def test_pooling_again_needs_no_patients_and_equals_a_fresh_run(tmp_path):
    data, options = (
        {"all": patients([300] * 7)},
        PoolingOptions(left_out=("S2",), method="snell2015", leave_one_out=True),
    )
    before, fresh = validate(tmp_path, data, study="site"), validate(tmp_path, data, study="site", pooling=options)
    (tmp_path / "all.csv").unlink()
    again = repool(Results.model_validate_json(before.model_dump_json()), options, Progress())
    assert (again.plan, again.pooling) == (fresh.plan, fresh.pooling)
    assert "Left out of the pooling by choice: S2" in words(again)
    assert "S99" in repool(before, PoolingOptions(left_out=("S99",)), Progress()).pooling.findings[0].message


def test_many_small_studies_each_enter_the_forecast(tmp_path):
    results = validate(tmp_path, {"all": patients([300] * 5 + [25] * 150, tau=0.6)}, study="site")
    (pooled,) = results.pooling.analyses
    citl = pooled.find("citl")
    assert citl.k == 155 and citl.tau_interval[0] < 0.6 < citl.tau_interval[1]
    assert pooled.p_good.value < 0.5
    assert "one-stage" in words(results)


def test_only_small_studies_are_still_pooled(tmp_path):
    (pooled,) = validate(tmp_path, {"all": patients([20] * 40, tau=0)}, study="site").pooling.analyses
    for name, truth in (("slope", 1), ("oe", 1), ("citl", 0)):
        assert pooled.find(name).mean.lower < truth < pooled.find(name).mean.upper


def test_only_studies_with_few_events_each_are_pooled_in_one_stage(tmp_path):
    for size, few in ((70, True), (1000, False)):
        (pooled,) = validate(tmp_path, {"all": patients([size] * 20)}, study="site", resamples=0).pooling.analyses
        assert (pooled.source.is_one_stage, pooled.few_events) == (few, False)


def test_ist_by_hospital_shows_the_heterogeneity_that_grouping_hides(shared_data):
    model = risk_column_model("EXPD14")
    sources = sources_from_options(
        [TableSpec(path=str(shared_data / "ist.csv"))], outcome="ID14", study="HOSPNUM", models=[model]
    )
    results = run(Plan(sources=sources, models=(model,), options=Options(resamples=0, measures=("citl",))), Progress())
    citl = results.pooling.analyses[0].find("citl")
    # Of the 466 hospitals, those under five patients are joined.
    assert (citl.k, citl.tau) == (431, pytest.approx(0.35, abs=0.005))
