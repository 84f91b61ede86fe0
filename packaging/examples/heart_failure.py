"""Simulates the trials of the heart-failure example, and saves its project. No patient, trial or model is real."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.analysis.plan import Options, Plan
from engine.analysis.review.options import Decision, Judgement, ReviewOptions, Rubric
from engine.core.arrays import Floats
from engine.core.duration import Duration
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.data.workbook import Writable, write_csv
from engine.matching.spec import EventMatch, Matching, OutcomeMatch, Recoding, Source, VariableMatch
from engine.models.model import Derivation, Form, Model, Variable
from engine.models.parts import BaselineTable, Equation, PointsTable, RiskRow, Term
from engine.project.examples import example_file
from engine.project.file import Project, save_project

SEED = 2021
ACUTE, CHRONIC = "Acute heart failure", "Chronic heart failure"
DEATH, ADMISSION = "Death", "Hospital admission"
CLASSES, SEXES = ("I", "II", "III", "IV"), ("female", "male")

VARIABLES = (
    Variable(name="age", label="Age", unit="years"),
    Variable(name="sex", label="Sex", kind="category", levels=SEXES),
    Variable(name="sbp", label="Systolic pressure", unit="mmHg"),
    Variable(name="ef", label="Ejection fraction", unit="%"),
    Variable(name="nyha", label="NYHA class", kind="category", levels=CLASSES),
    Variable(name="creatinine", label="Creatinine", unit="mg/dL"),
    Variable(name="sodium", label="Sodium", unit="mmol/L"),
    Variable(name="diabetes", label="Diabetes", kind="binary"),
    Variable(name="bmi", label="BMI", unit="kg/m²"),
    Variable(name="ntprobnp", label="NT-proBNP", unit="pg/mL"),
)

# For each trial: its condition, patients, mean age and ejection fraction, yearly death rate, and longest follow-up.
TRIALS = {
    "Trial A": (ACUTE, 1500, 67, 27, 0.42, 400),
    "Trial B": (ACUTE, 1100, 72, 33, 0.32, 200),
    "Trial C": (CHRONIC, 1800, 63, 27, 0.15, 1500),
    "Trial D": (CHRONIC, 1400, 66, 30, 0.09, 900),
    "Trial E": (CHRONIC, 1600, 71, 54, 0.06, 1600),
}

# Each trial's headings. A variable that is not here was not collected.
AMERICAN = {
    "age": "AGE", "sex": "SEX", "sbp": "SYSBP", "ef": "LVEF", "nyha": "NYHACL", "creatinine": "CREAT",
    "sodium": "SODIUM", "diabetes": "DIAB", "weight": "WT_LB", "height": "HT_IN",
}  # fmt: skip
EUROPEAN = {
    "age": "Age", "sex": "Sex", "sbp": "Systolic BP", "ef": "EF", "nyha": "NYHA", "creatinine": "Creatinine",
    "sodium": "Serum sodium", "diabetes": "Diabetes", "weight": "Weight", "height": "Height", "ntprobnp": "NT-proBNP",
}  # fmt: skip
HEADINGS = {
    "Trial A": AMERICAN,
    "Trial B": EUROPEAN,
    "Trial C": AMERICAN,
    "Trial D": EUROPEAN,
    "Trial E": AMERICAN | {"creatinine": "SCR", "ntprobnp": "NTBNP"},
}
UNITS = {
    "american": {"creatinine": "mg/dL", "weight": "lb", "height": "in"},
    "european": {"creatinine": "µmol/L", "weight": "kg", "height": "cm"},
}
MISSING = {"creatinine": 0.06, "sodium": 0.12, "ef": 0.05, "nyha": 0.04, "weight": 0.08, "ntprobnp": 0.2}


def patients(trial: str, rng: np.random.Generator) -> dict[str, NDArray[Any]]:
    condition, size, mean_age, mean_ef, yearly_rate, longest = TRIALS[trial]
    frailty, acute = rng.normal(size=size), condition == ACUTE

    def measured(mean: float | NDArray[Any], spread: float, link: float, limits: tuple[float, float]) -> Floats:
        """`link` is its correlation with frailty."""
        drawn: Floats = mean + spread * (link * frailty + np.sqrt(1 - link**2) * rng.normal(size=size))
        return drawn.clip(*limits)

    male = rng.random(size) < (0.5 if mean_ef > 45 else 0.75)
    height = measured(163 + 12 * male, 6.5, 0, (140, 200))
    bmi = measured(28, 4.5, -0.2, (16, 48))
    values: dict[str, NDArray[Any]] = {
        "age": measured(mean_age, 10, 0.35, (25, 95)).round(),
        "sex": male,
        "sbp": measured(122 + 0.4 * (mean_ef - 30), 17, -0.35, (80, 200)).round(),
        "ef": measured(mean_ef, 6.5, -0.25, (10, 75)).round(),
        "nyha": np.digitize(measured(1.0 * acute, 1, 0.45, (-9, 9)), (-1.2, 0.4, 1.7)),
        "creatinine": np.exp(measured(0.15 + 0.12 * acute, 0.28, 0.5, (-0.7, 1.6))),
        "sodium": measured(139.5 - acute, 3.3, -0.35, (122, 150)).round(),
        "diabetes": rng.random(size) < 0.33,
        "weight": bmi * (height / 100) ** 2,
        "height": height,
        "ntprobnp": np.exp(measured(7.2 + acute, 0.9, 0.6, (4, 10.4))).round(),
    }
    index = (
        0.028 * values["age"]
        + 0.2 * male
        - 0.011 * values["sbp"]
        - 0.015 * values["ef"]
        + 0.3 * values["nyha"]
        + 0.7 * np.log(values["creatinine"])
        - 0.04 * values["sodium"]
        + 0.3 * values["diabetes"]
        - 0.025 * bmi
        + 0.2 * frailty
    )
    relative = np.exp(1.25 * index) / np.exp(1.25 * index).mean()
    death = 365.25 * (rng.exponential(size=size) / (yearly_rate * relative)) ** (1.3 if acute else 1)
    admission = 365.25 * rng.exponential(size=size) / (1.8 * yearly_rate * relative**0.8)
    lost = np.minimum(rng.exponential(9000, size), rng.uniform(0.75, 1, size) * longest)
    end = np.minimum(death, lost)
    return values | {
        "died": death <= lost,
        "days": np.ceil(end),
        "admitted": admission <= end,
        "days_to_admission": np.ceil(np.minimum(admission, end)),
    }


def as_recorded(trial: str, values: dict[str, NDArray[Any]], rng: np.random.Generator) -> list[tuple[Writable, ...]]:
    """The trial's own file: its headings, units and codes, with gaps that are commoner in those who died."""
    european = HEADINGS[trial] is EUROPEAN
    shown = dict(values)
    if european:
        shown["creatinine"] = (88.4 * values["creatinine"]).round()
        shown["sex"] = np.where(values["sex"], "male", "female")
        shown["nyha"] = np.array(CLASSES)[values["nyha"]]
        shown["diabetes"] = np.where(values["diabetes"], "yes", "no")
    else:
        shown["creatinine"] = values["creatinine"].round(2)
        shown["sex"], shown["nyha"], shown["diabetes"] = 2 - values["sex"], values["nyha"] + 1, 1 * values["diabetes"]
        shown["weight"], shown["height"] = values["weight"] / 0.45359237, values["height"] / 2.54
    shown["weight"], shown["height"] = shown["weight"].round(), shown["height"].round()
    columns = {}
    for name, heading in HEADINGS[trial].items():
        share = 0.6 if (trial, name) == ("Trial E", "ntprobnp") else MISSING.get(name, 0)
        gaps = rng.random(len(values["age"])) < share * np.where(values["died"], 1.5, 0.9)
        columns[heading] = ["" if gap else cell(value) for value, gap in zip(shown[name].tolist(), gaps, strict=True)]
    for name in ("died", "days", *(() if european else ("admitted", "days_to_admission"))):
        columns[name if european else name.upper()] = values[name].astype(int).tolist()
    return [tuple(columns), *zip(*columns.values(), strict=True)]


def cell(value: Writable) -> Writable:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def matching(trial: str) -> Matching:
    european = HEADINGS[trial] is EUROPEAN
    units = {variable.name: variable.unit for variable in VARIABLES} | UNITS["european" if european else "american"]
    recodings = {
        "sex": Recoding(levels=SEXES, values={"1": "male", "2": "female"}),
        "nyha": Recoding(levels=CLASSES, values={str(code): level for code, level in enumerate(CLASSES, start=1)}),
    }
    variables = [
        VariableMatch(
            name=name,
            column=heading,
            unit=units[name],
            recodings=(recodings[name],) if name in recodings and not european else (),
        )
        for name, heading in HEADINGS[trial].items()
    ]
    variables.append(VariableMatch(name="bmi", how="recipe", recipe="bmi"))
    if "ntprobnp" not in HEADINGS[trial]:
        variables.append(VariableMatch(name="ntprobnp", how="absent"))

    def outcome(name: str, status: str, days: str) -> OutcomeMatch:
        columns = (status, days) if european else (status.upper(), days.upper())
        return OutcomeMatch(
            name=name, events=(EventMatch(column=columns[0], time_column=columns[1], time_unit="days"),)
        )

    admission = OutcomeMatch(name=ADMISSION, collected=False)
    outcomes = (
        outcome(DEATH, "died", "days"),
        admission if european else outcome(ADMISSION, "admitted", "days_to_admission"),
    )
    return Matching(outcomes=outcomes, variables=tuple(variables))


def invented(
    name: str,
    form: Form,
    condition: str,
    horizon: str,
    population: str,
    derivation: tuple[int, int, float],
    *,
    outcome: str = DEATH,
    **arithmetic: Any,
) -> Model:
    size, events, c = derivation
    return Model(
        name=name,
        form=form,
        condition=condition,
        population=population,
        outcome=outcome,
        horizon=Duration.parse(horizon),
        citation="Invented for this example, with its derivation figures. Not for clinical use.",
        derivation=Derivation(cohort_type="Invented", size=size, events=events, c=c),
        variables=VARIABLES,
        **arithmetic,
    )


def equation(*terms: tuple[str, float, float], **rest: Any) -> tuple[Equation]:
    """Each term is its expression, its coefficient and the value at which it adds nothing."""
    built = (Term(expression=expression, coefficient=value, centre=centre) for expression, value, centre in terms)
    return (Equation(terms=tuple(built), **rest),)


def points(variable: str, bands: dict[str, float]) -> PointsTable:
    return PointsTable(rows=variable, row_bands=tuple(bands), points=tuple((value,) for value in bands.values()))


def risks(table: dict[str, float]) -> tuple[RiskRow, ...]:
    return tuple(RiskRow(when=when, risk=risk) for when, risk in table.items())


def one_year_survival(share: float) -> BaselineTable:
    return BaselineTable(unit="years", times=(1,), values=(share,))


def acute_models() -> Iterator[Model]:
    population = "Admitted with heart failure, any ejection fraction"
    yield invented(
        "Admission logistic", "logistic", ACUTE, "180 days", population, (4200, 1090, 0.80),
        equations=equation(
            ("age", 0.055, 70), ("sbp", -0.024, 125), ("LN(creatinine)", 1.6, 0.25), ("sodium", -0.08, 138),
            intercept=-1.0,
        ),
    )  # fmt: skip
    yield invented(
        "Admission tree", "tree", ACUTE, "60 days", population, (9800, 690, 0.70),
        risks=risks({
            "AND(creatinine < 1.5, sbp >= 115)": 0.025,
            "AND(creatinine < 1.5, sbp < 115)": 0.06,
            "AND(creatinine >= 1.5, sbp >= 115)": 0.07,
            "AND(creatinine >= 1.5, sbp < 115, age < 75)": 0.14,
            "AND(creatinine >= 1.5, sbp < 115, age >= 75)": 0.24,
        }),
    )  # fmt: skip
    yield invented(
        "Admission points", "score", ACUTE, "90 days", population, (1300, 230, 0.76),
        tables=(
            points("age", {"<60": 0, "60-74": 1, "≥75": 3}),
            points("sbp", {"<100": 3, "100-129": 1, "≥130": 0}),
            points("sodium", {"<135": 2, "≥135": 0}),
            points("nyha", {"I": 0, "II": 0, "III": 1, "IV": 2}),
        ),
        risks=risks({"0-1": 0.06, "2": 0.11, "3": 0.16, "4": 0.23, "5": 0.31, "6-7": 0.44, "≥8": 0.62}),
    )  # fmt: skip


def chronic_models() -> Iterator[Model]:
    reduced = "Outpatients with a reduced ejection fraction"
    severe = 'OR(nyha = "III", nyha = "IV")'
    yield invented(
        "Clinic Cox", "cox", CHRONIC, "1 year", "Outpatients, any ejection fraction", (5100, 820, 0.80),
        equations=equation(
            ("age", 0.048, 66), ('sex = "male"', 0.3, 0.7), ("sbp", -0.018, 124), ("ef", -0.022, 33),
            (severe, 0.75, 0.35), ("LN(creatinine)", 1.4, 0.15), baseline=one_year_survival(0.89),
        ),
    )  # fmt: skip
    yield invented(
        "Clinic points", "score", CHRONIC, "3 years", reduced, (2600, 910, 0.76),
        tables=(
            points("age", {"<55": 0, "55-64": 1, "65-74": 2, "≥75": 4}),
            points("nyha", {"I": 0, "II": 1, "III": 2, "IV": 4}),
            points("creatinine", {"<1.3": 0, "≥1.3": 2}),
            points("bmi", {"<25": 1, "≥25": 0}),
        ),
        equations=equation(("diabetes", 1, 0)),
        risks=risks({"0-1": 0.06, "2": 0.1, "3": 0.16, "4": 0.24, "5": 0.35, "6": 0.46, "7-8": 0.64, "≥9": 0.85}),
    )  # fmt: skip
    yield invented(
        "Peptide Cox", "cox", CHRONIC, "1 year", reduced, (420, 58, 0.84),
        equations=equation(
            ("LN(ntprobnp)", 0.75, 7.2), ("sodium", -0.11, 139), ("bmi", 0.06, 28), baseline=one_year_survival(0.9)
        ),
    )  # fmt: skip
    yield invented(
        "Transplant logistic", "logistic", CHRONIC, "1 year", "Referred for transplantation", (310, 87, 0.80),
        equations=equation(("ef", -0.07, 22), ("sodium", -0.1, 137), ("sbp", -0.03, 110), intercept=-1.0),
    )  # fmt: skip
    yield invented(
        "Readmission Cox", "cox", CHRONIC, "1 year", "Outpatients, any ejection fraction", (3400, 640, 0.73),
        outcome=ADMISSION,
        equations=equation(
            ("age", 0.033, 66), (severe, 0.65, 0.35), ("diabetes", 0.35, 0.3), ("LN(creatinine)", 1.2, 0.15),
            baseline=one_year_survival(0.85),
        ),
    )  # fmt: skip


def review() -> ReviewOptions:
    names = [criterion.name for criterion in Rubric().criteria]

    def judged(model: str, trial: str, *shares: float, decision: Decision = "accept", comment: str = "") -> Judgement:
        matches = dict(zip(names, shares, strict=False))
        return Judgement(model=model, dataset=f"Trial {trial}", decision=decision, comment=comment, matches=matches)

    acute = ("Admission logistic", "Admission tree", "Admission points")
    return ReviewOptions(
        conditions={trial: condition for trial, (condition, *_) in TRIALS.items()},
        judgements=(
            *(judged(model, "A", 100, 95, 100, 100, 95) for model in acute),
            *(judged(model, "B", 100, 95, 50, 60, 80) for model in acute),
            *(judged(model, trial, 100, 100, 100, 95) for model in ("Clinic Cox", "Readmission Cox") for trial in "CE"),
            judged("Clinic Cox", "D", 100, 100, 50, 70),
            judged("Clinic points", "C", 95, 100, 100, 60),
            judged("Clinic points", "E", 95, 0, 100, 60, decision=""),
            judged("Peptide Cox", "D", 70, 90, 50, 100),
            *(judged("Transplant logistic", trial, 15, 80, 100, 20) for trial in "CD"),
            judged("Transplant logistic", "E", decision="reject", comment="None would be referred for a transplant."),
        ),
    )


def main() -> None:
    project = example_file("heart_failure")
    rng = np.random.default_rng(SEED)
    sources = []
    for trial in TRIALS:
        path = project.with_name(f"simulated_{trial.lower().replace(' ', '_')}.csv")
        write_csv(path, as_recorded(trial, patients(trial, rng), rng))
        sources.append(Source(name=trial, dataset=trial, table=TableSpec(path=str(path)), matching=matching(trial)))
    plan = Plan(
        title="Eight heart-failure models in five simulated trials",
        credit="The trials and their patients are simulated. The models and the ratings of relatedness are invented, "
        "and have no clinical meaning. To open quickly, the example takes fewer imputations and resamples for optimism "
        "than a real study should.",
        sources=tuple(sources),
        models=(*acute_models(), *chronic_models()),
        options=Options(update=True, imputations=5, optimism_resamples=50),
        review=review(),
        answers={"visit-window:Trial B/180 days": "censored"},
    )
    description = "Screen invented models against simulated trials, and see which do harm until they are updated."
    save_project(Project(plan, description=description), project, Progress())


if __name__ == "__main__":
    main()
