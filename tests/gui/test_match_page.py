import csv
from datetime import date, timedelta

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMenu

from engine.analysis.plan import Options, Plan
from engine.analysis.run import run
from engine.core.duration import Duration
from engine.core.files import RESOURCES
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.matching.from_options import sources_from_options
from engine.matching.spec import Source
from engine.models.model import Model, Variable
from engine.models.parts import BaselineTable, Equation, Term
from tests.support.clicks import click, field, type_into, words_on
from tests.support.hospital import write_sheets
from tests.support.matching import model, published, source

QUICK = Options(resamples=0, missing="complete")
CREATININE = Variable(name="creatinine", label="Creatinine", unit="mg/dL")


class Matcher:
    """The user's hands on the Match page."""

    def __init__(self, window, settle):
        self.window, self.settle = window, settle

    def open(self, sources=None, models=None):
        changes = {"sources": sources, "models": models}
        self.window.session.edit(options=QUICK, **{name: tuple(new) for name, new in changes.items() if new})
        self.window.go_to("match")
        self.settle()
        self.page = self.window.page
        return self

    def index(self, heading, column):
        cells = self.page.grid.model()
        headings = [cells.headerData(row, Qt.Orientation.Vertical) for row in range(cells.rowCount())]
        return cells.index(next(row for row, text in enumerate(headings) if text.startswith(heading)), column)

    def text(self, heading, column=0):
        return self.index(heading, column).data()

    def select(self, heading, column=0):
        self.page.grid.setCurrentIndex(self.index(heading, column))
        self.settle()

    def choose(self, name, words):
        box = field(self.window, name)
        position = box.findText(words)
        assert position >= 0, [box.itemText(at) for at in range(box.count())]
        box.setCurrentIndex(position)
        box.activated.emit(position)
        self.settle()

    def type(self, name, text):
        editor = field(self.page, name)
        type_into(editor.focusProxy() or editor, text)
        self.settle()

    def click(self, words):
        click(self.window, words)
        self.settle()

    def menu(self, words):
        actions = (action for menu in self.page.findChildren(QMenu) for action in menu.actions())
        next(action for action in actions if action.text().startswith(words)).trigger()
        self.settle()

    def validations(self):
        assert self.page.blocker() == ""
        self.window.run()
        self.settle()
        return self.window.session.results.validations


@pytest.fixture
def hands(window, settle):
    return Matcher(window, settle)


def unmatched(path, dataset=None):
    return Source(name=path.stem, dataset=dataset or path.stem, table=TableSpec(path=str(path)))


def c_of(performance):
    return performance.find("c").result.value


def test_the_four_uci_files_are_matched_to_genders(hands, user, shared_data, screenshot):
    files = sorted((shared_data / "uci_heart").glob("*.csv"))
    hands.open([unmatched(path, "UCI") for path in files], [published("genders2011")])
    assert hands.page.blocker() == "Settle 12 problems in the matching."
    assert [hands.text(row) for row in ("Age", "Sex", "Chest pain")] == ["age", "2 values unmatched", "cp?"]
    screenshot(hands.window, "match-start")

    hands.choose("Event", "num")
    assert hands.text("Outcome") == "Which value is the event?"
    for value in "1234":
        hands.choose(f"{value} stands for", "Event")
    screenshot(hands.window, "match-outcome")
    hands.click("Next problem")
    hands.choose("0 stands for", "female")
    hands.choose("1 stands for", "male")
    hands.click("Next problem")
    assert "cp, since it is a usual name for chest pain" in words_on(hands.page)
    hands.click("Use it")
    for code, level in (("1", "typical"), ("2", "atypical"), ("3", "non-anginal")):
        hands.choose(f"{code} stands for", level)
    assert 'but "cp" has 1 other value' in words_on(hands.page)
    assert "For example: “4”" in words_on(hands.page)
    screenshot(hands.window, "match-cp4")
    hands.choose("4 stands for", "non-anginal")

    hands.menu("Reuse")
    screenshot(hands.page.findChild(QDialog), "match-reuse")
    click(hands.page.findChild(QDialog), "Copy the matching")
    hands.settle()
    assert hands.text("Usable") == "303 of 303 / 139"
    hands.click("One patient")
    assert "Predicted risk: 80.2%" in words_on(hands.page)  # expit(-4.37 + 0.04 * 63 + 1.34 + 1.91)
    screenshot(hands.window, "match-done")
    (validation,) = hands.validations()
    by_study = {each.study: c_of(each) for each in validation.select(study=None, variant="original")}
    # R's rank-sum c, with linear predictors rounded to 10 decimals so that equal ones tie.
    from_r = {"cleveland": 0.61591946, "hungarian": 0.55143517, "switzerland": 0.38858696, "va": 0.54474273}
    assert {study: by_study[study] for study in from_r} == pytest.approx(from_r, abs=1e-7)


def test_one_model_is_matched_to_rotterdam_and_gbsg(hands, reference, screenshot):
    """The Rotterdam tumour bank (Royston and Altman 2013), from the R package survival, LGPL-2+."""
    files = (reference / "rotterdam.csv", RESOURCES / "examples" / "gbsg" / "gbsg.csv")
    hands.open(map(unmatched, files), [published("mclernon2023")])
    hands.choose("Event", "recur")
    hands.choose("Follow-up", "rtime")
    hands.choose("Unit of time", "days")
    hands.click("Add another event")
    hands.choose("Event 2", "death")
    hands.choose("Follow-up 2", "dtime")
    hands.choose("Unit of time 2", "days")
    assert "43 patients had one event after follow-up for another had ended" in words_on(hands.page)
    screenshot(hands.window, "match-first-event")
    hands.click("Count the later event")
    hands.click("Next problem")
    screenshot(hands.window, "match-bands")
    hands.click("Use it")
    hands.click("mm")
    hands.click("Next problem")
    hands.click("Use it")
    assert hands.text("Outcome", 1) == "Choose the follow-up time"
    hands.choose("Follow-up", "rfstime")
    hands.choose("Unit of time", "days")
    hands.select("Tumour size", 1)
    hands.choose("Unit", "mm")
    screenshot(hands.window, "match-histogram")
    rotterdam, gbsg = hands.validations()
    # From R's survival::concordance. The paper prints 0.682 and 0.65.
    assert c_of(rotterdam.headline()) == pytest.approx(0.68215562, abs=1e-7)
    assert c_of(gbsg.headline()) == pytest.approx(0.65237051, abs=1e-7)
    assert (len(rotterdam.footnotes), gbsg.footnotes) == (1, ())


def hospital_files(folder, patients=240):
    """An export with dates, repeat admissions and a laboratory sheet, and the tidy file that it amounts to."""
    random = np.random.default_rng(8)
    admissions, laboratory, tidy = [], [], []
    for number in range(patients):
        admitted = date(2015, 1, 1) + timedelta(int(random.integers(900)))
        age, creatinine = int(random.integers(15, 92)), int(random.integers(50, 260))
        born = admitted - timedelta(int(age * 365.25 + random.integers(5, 355)))
        death = int(random.exponential(2500 / np.exp(0.03 * (age - 60) + creatinine / 200)))
        lost = int(random.integers(100, 1500))
        sex, died = "FM"[number % 2], admitted + timedelta(death) if death <= lost else None
        seen = admitted + timedelta(min(death, lost) // (2 if died else 1))
        stays = [admitted, *[admitted + timedelta(min(death, lost) // 3 + 1)] * (number % 4 == 0)]
        admissions += [[f"P{number}", born, sex, day, died, seen] for day in stays]
        laboratory.append([f"P{number}", creatinine])
        if age >= 18:
            tidy.append([age, ["female", "male"][number % 2], creatinine / 88.4, int(death <= lost), min(death, lost)])
    header = ["Patient ID", "Date of birth", "Gender", "Admitted", "Date of death", "Last seen"]
    write_sheets(
        folder / "export.xlsx",
        Admissions=[header, *(admissions[row] for row in random.permutation(len(admissions)))],
        Laboratory=[["Patient ID", "Serum creat"], *laboratory[::-1]],
    )
    with (folder / "tidy.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["age", "sex", "creatinine", "died", "days"], *tidy])
    return folder / "export.xlsx", folder / "tidy.csv"


def test_a_hospital_export_gives_the_results_of_its_tidy_equivalent(hands, user, tmp_path, screenshot):
    export, tidy = hospital_files(tmp_path)
    terms = {"age - 60": 0.03, "creatinine": 0.4, 'sex = "male"': 0.1}
    equation = Equation(
        terms=tuple(Term(expression=term, coefficient=value) for term, value in terms.items()),
        baseline=BaselineTable(unit="years", times=(2,), values=(0.75,)),
    )
    bare = Model(name="Invented", form="cox", equations=(equation,), horizon=Duration(value=2, unit="years"))
    described = bare.replace(variables=(Variable(name="age", label="Age", unit="years"), CREATININE))

    hands.window.go_to("data")
    hands.settle()
    user.files.append(export)
    hands.click("Choose files")
    click(hands.window.page.findChild(QDialog), "Add")
    hands.settle()
    hands.window.page.tabs.setCurrentIndex(2)
    hands.choose("Repeats", "Earliest Admitted")
    hands.choose("Join a sheet", "Laboratory")
    hands.open(models=[described])
    hands.choose("Event", "Date of death")
    hands.choose("Start date", "Admitted")
    hands.choose("Last contact", "Last seen")
    screenshot(hands.window, "match-dates")
    hands.click("Yes, a blank means no event")
    user.answers.append("Accept")
    hands.click("Accept 3 suggestions")
    assert "Creatinine, mg/dL: Serum creat, since it is a usual name for creatinine" in user.told[0]
    hands.click("Next problem")
    assert "Its values look like µmol/L" in words_on(hands.page)
    screenshot(hands.window, "match-unit")
    hands.click("µmol/L")
    assert hands.text("Creatinine") == "Serum creat ÷ 88.4"
    hands.select("Eligibility")
    hands.click("Write a formula")
    hands.type("Formula", "(Admitted - [Date of birth]) / 365.25 >= 18")
    hands.click("Add the formula")
    screenshot(hands.window, "match-eligibility")
    (matched,) = hands.validations()

    sources = sources_from_options([TableSpec(path=str(tidy))], outcome="died", time="days", time_unit="days")
    (expected,) = run(Plan(sources=sources, models=(bare,), options=QUICK), Progress()).validations
    numbers = [
        {(each.measure, at): getattr(each.result, "value", None) for at, each in enumerate(result.headline().measures)}
        for result in (matched, expected)
    ]
    assert len(numbers[1]) > 20
    assert numbers[0] == pytest.approx(numbers[1], abs=1e-9)
    assert (matched.flow.rows_read, matched.flow.analysed) == (300, expected.flow.analysed)


def test_a_recipe_brings_its_own_rows_and_undo_takes_it_back(hands, tmp_path, screenshot):
    columns = {"wt": [80, 70, 90, 60] * 5, "height_cm": [200, 175, 180, 160] * 5}
    hands.open([source(tmp_path, columns)], [model("bmi", variables=[Variable(name="bmi", unit="kg/m2")])])
    hands.click("Use it")
    assert (hands.text("bmi"), hands.text("Weight"), hands.text("Height")) == (
        "Waits for another row",
        "wt?",
        "height_cm?",
    )
    for heading in ("Height", "Weight"):
        hands.select(heading)
        hands.click("Use it")
    hands.choose("Unit", "kg")
    assert hands.text("bmi") == "From wt and height_cm"
    hands.select("bmi")
    hands.click("One patient")
    assert "bmi 20 kg/m2" in words_on(hands.page)
    screenshot(hands.window, "match-recipe")
    hands.click("Undo")
    assert hands.text("Weight") == "Confirm the unit"


def test_what_was_not_collected_is_left_out_or_given_a_stand_in(hands, tmp_path):
    smoker = Variable(name="smoker", kind="binary")
    hands.open([source(tmp_path, {"<b>cough</b>": [0, 1, 1, 0] * 5})], [model("smoker", variables=[smoker])])
    hands.choose("Comes from", "Not collected")
    assert hands.page.blocker() == "Every model lacks something that was not collected."
    hands.choose("Comes from", "Not collected: use one value")
    hands.choose("Level", "no")
    assert (hands.text("smoker"), hands.page.blocker()) == ("Fixed at no", "")
    hands.choose("Comes from", "Not collected: use a proxy")
    hands.choose("Column", "<b>cough</b>")
    assert hands.validations()[0].footnotes == ('smoker was not collected in leeds: "<b>cough</b>" stands in for it.',)


def test_codes_bands_conditions_and_rules_are_set_by_clicks(hands, user, tmp_path, screenshot):
    columns = {"creatinine": [0.8, 999, *np.arange(10, 28) / 10], "mi": ["Y", "N"] * 10, "cva": [0, 0, 1, ""] * 5}
    columns["years"] = list(range(50, 70))
    variables = [CREATININE, Variable(name="vascular", kind="binary")]
    variables.append(Variable(name="band", kind="category", levels=("young", "old")))
    hands.open([source(tmp_path, columns)], [model("creatinine", "vascular", 'band = "old"', variables=variables)])
    hands.choose("Unit", "mg/dL")
    assert hands.text("Creatinine") == "A missing-value code?"
    hands.type("Missing codes", "999")
    assert "Missing for 1 of 20 patients." in words_on(hands.page)
    hands.click("Next problem")
    hands.choose("Comes from", "Any one of several columns")
    hands.choose("Condition 1", "mi")
    hands.choose("Condition 2", "cva")
    screenshot(hands.window, "match-any")
    hands.click("Next problem")
    hands.choose("Column", "years")
    hands.type("Bands start at", "65")
    hands.choose("Under 65 stands for", "young")
    hands.choose("65 or more stands for", "old")
    hands.select("Eligibility")
    hands.choose("Keep those whose", "years")
    hands.type("Value", "52")
    hands.click("Add the rule")
    assert hands.text("Usable") == "18 of 20 / 9"

    user.files.append(tmp_path / "matching.csv")
    hands.menu("Save the matching")
    with (tmp_path / "matching.csv").open(encoding="utf-8-sig") as file:
        saved = [(row["Taken from"], row["How"], row["Missing"]) for row in csv.DictReader(file)]
    assert saved == [
        ("died", "died: 0 = no event; 1 = event", "0"),
        ("creatinine", "Taken as missing: 999. In mg/dL", "0"),
        ("mi or cva", "Yes if any is present. mi: N → no; Y → yes", "5"),
        ("years", "Under 65 → young; 65 or more → old", "0"),
        ("years >= 52", "2 patients did not meet the rule “years is at least 52”", "0"),
    ]


def test_one_ready_pair_is_enough_and_the_rest_can_be_marked_together(hands, user, tmp_path, screenshot):
    models = [model("x", name="Small", outcome="died"), model("x", "y", "z", name="Large", outcome="Stroke")]
    hands.open([source(tmp_path, {"x": range(20)})], models)
    assert hands.page.blocker() == ""
    assert "3 problems, 1 of 2 pairs ready" in words_on(hands.page)
    hands.choose("Same as", "died")
    assert hands.text("Outcome: Stroke") == "died = 1"
    screenshot(hands.window, "match-models")
    user.answers.append("Not collected")
    hands.menu("Mark this file")
    assert [hands.text(row) for row in "xyz"] == ["x", "Not collected", "Not collected"]
    hands.choose("Show the rows of", "Small")
    assert hands.page.grid.model().rowCount() == 4


def test_the_page_says_what_it_is_waiting_for(hands, tmp_path):
    hands.open()
    assert hands.page.blocker() == "Open a file of patients first."
    hands.open([unmatched(tmp_path / "gone.csv")], [model("x")])
    assert "gone.csv was not found" in words_on(hands.page)
