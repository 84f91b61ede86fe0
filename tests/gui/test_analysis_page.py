"""The choices about blanks, from the Analysis page to the results."""

import pandas as pd
import pytest

from tests.support.clicks import button, click, field, type_into, words_on
from tests.support.examples import gbsg_example


@pytest.fixture
def analysis(window, settle, tmp_path):
    """The GBSG example, with the number of nodes blank wherever it is 1."""
    window.projects.open(gbsg_example().path)
    settle()
    (source,) = window.session.plan.sources
    patients = pd.read_csv(source.table.path)
    patients.assign(nodes=patients.nodes.mask(patients.nodes == 1)).to_csv(tmp_path / "gbsg.csv", index=False)
    window.session.edit(sources=(source.replace(table=source.table.replace(path=str(tmp_path / "gbsg.csv"))),))
    window.session.edit_options(resamples=0, update=False)
    window.go_to("analysis")
    settle()
    click(window, "More options")
    settle()
    return window


def test_blanks_taken_as_normal_give_the_published_c(analysis, settle, screenshot):
    field(analysis, "Variable whose blanks are normal").setCurrentIndex(
        next(at for at, each in enumerate(analysis.session.plan.models[0].variables, 1) if each.name == "nodes")
    )
    click(analysis, "Add normal value")
    settle()
    assert "Give the normal value of nodes" in analysis.page.blocker()
    type_into(field(analysis, "Normal value of nodes"), "100")
    assert '"100" cannot be the normal value of Positive lymph nodes' in analysis.page.blocker()
    type_into(field(analysis, "Normal value of nodes"), "1")
    settle()
    screenshot(analysis.page.more, "more-options")
    click(analysis, "Run")
    settle()
    assert analysis.step == "results" and "0.652" in words_on(analysis)


def test_only_unused_columns_are_offered_to_the_imputation(analysis, settle):
    choice = field(analysis, "Column that helps to impute")
    offered = {choice.itemText(at) for at in range(1, choice.count())}
    assert "er" in offered and not offered & {"nodes", "status", "rfstime"}
    choice.setCurrentText("er")
    click(analysis, "Add column")
    settle()
    assert analysis.session.plan.options.auxiliary == ("er",) and not button(analysis, "Add column").isEnabled()
    click(analysis, "Restore the defaults")
    settle()
    click(analysis, "Remove er")
    assert analysis.session.plan.options.auxiliary == ()
