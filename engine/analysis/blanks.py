"""Which blanks are missing values for one model. The rest it has its own rule for, or does not need."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Values, Variables, is_missing
from ..core.findings import refusal
from ..core.words import NO, YES, counted, folded, listed
from ..formula.evaluation import level_key
from ..matching.cohort import Cohort, Needs
from ..matching.normal import normal_number
from ..models.model import Model, Variable

_FEWEST_TO_EXPECT_A_VALUE = 30


def needs_with_blanks(model: Model, cohort: Cohort, normal_values: Mapping[str, str]) -> Needs:
    """A variable that the model tests with ISBLANK, or whose blanks the user takes as normal, is never imputed."""
    needs, normal = cohort.needs[model.name], {folded(name): value for name, value in normal_values.items()}
    special = [each for each in model.variables if folded(each.name) in (*normal, *model.tested_for_blanks)]
    if not special:
        return needs
    recorded, kept, notes = needs.derive(cohort.variables), {}, []
    for variable in special:
        values = kept[variable.name] = recorded[variable.name]
        if folded(variable.name) in normal and (blanks := int(is_missing(values).sum())):
            value = normal[folded(variable.name)]
            kept[variable.name] = _filled(values, _normal_value(variable, values, value))
            words = f"{value} {variable.unit}".strip()
            notes.append(f"A blank {variable.title} was taken as normal ({words}) for {counted(blanks, 'patient')}.")
        sizes, known = np.bincount(cohort.study.codes), np.bincount(cohort.study.codes, ~is_missing(values))
        lacking = compress(cohort.study.levels, (sizes >= _FEWEST_TO_EXPECT_A_VALUE) & (known == 0))
        if studies := [name for name in lacking if name not in needs.not_collected.get(variable.name, ())]:
            notes.append(
                f"Every {variable.title} is blank in {listed(studies, most=4)}, and was scored as a blank. If it was "
                "not collected there, those results are wrong."
            )
    return replace(needs, derive=lambda each: {**needs.derive(each), **kept}, footnotes=(*needs.footnotes, *notes))


def _normal_value(variable: Variable, values: Values, text: str) -> float:
    """For a category, its level's code."""
    value: float | None
    if isinstance(values, Categories):
        keys = [level_key(level) for level in values.levels]
        value, wanted = keys.index(level_key(text)) if level_key(text) in keys else None, listed(values.levels, "or")
    elif variable.kind == "binary":
        value, wanted = 1 if folded(text) in YES else 0 if folded(text) in NO else None, "yes or no"
    else:
        value, wanted = normal_number(variable, text)
    if value is None:
        message = f'"{text}" cannot be the normal value of {variable.title}. Give {wanted}.'
        raise refusal("bad-normal-value", message, subject=variable.name, option="--normal")
    return value


def _filled(values: Values, value: float) -> Values:
    if isinstance(values, Categories):
        return Categories(np.where(is_missing(values), int(value), values.codes), values.levels)
    return np.where(is_missing(values), value, values)


def missing_values(cohort: Cohort, needs: Needs, score: Callable[[Variables], Floats] | None) -> dict[str, Bools]:
    """For each of the cohort's variables, the patients who lack it and whose score needs it.

    Without a `score` to try, every blank is needed. A non-smoker's pack-years are not.
    """
    blank = {name: gaps for name in needs.sources if (gaps := is_missing(cohort.variables[name])).any()}
    if score is None or not blank:
        return blank
    unscored = np.isnan(score(cohort.variables))
    known = dict(cohort.variables)
    known |= {name: known[name][np.where(gaps, gaps.argmin(), np.arange(len(gaps)))] for name, gaps in blank.items()}
    alone = {
        name: gaps & unscored & np.isnan(score(known | {name: cohort.variables[name]}))
        for name, gaps in blank.items()
        if (gaps & unscored).any()
    }
    # Some blanks matter only together, as those of two conditions of which either would do.
    unexplained = unscored & ~np.any([np.zeros(len(cohort), bool), *alone.values()], axis=0)
    return {name: gaps for name, own in alone.items() if (gaps := own | (unexplained & blank[name])).any()}


def blank_indicators(model: Model, cohort: Cohort) -> dict[str, Floats]:
    """Whether each variable that the model tests with ISBLANK is blank. That informs the imputation of the rest."""
    recorded = cohort.needs[model.name].derive(cohort.variables) if model.tested_for_blanks else {}
    tested = (name for name in recorded if folded(name) in model.tested_for_blanks)
    return {f"ISBLANK({name})": is_missing(recorded[name]).astype(float) for name in tested}
