"""A workbook that gives one patient's risk by live formulas, with no macros."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.words import listed
from ..data.workbook import add_sheet, font, new_workbook, write_cell, write_rows
from ..formula.evaluation import level_number
from ..formula.excel import excel_formula, excel_level
from ..formula.language import number_text, parse
from .bands import band_conditions
from .baseline import hazard_jumps, served_days
from .equation import equation_lines, index_name
from .explain import result_name
from .index import Stratum, strata, table_cells
from .model import HAZARD_FORMS, INDEX_NAMES, RISK_NAME, Model, Variable
from .parts import BaselineTable, Equation, Link
from .predict import baseline_log_hazard, check_horizon

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet

FIRST_INPUT_ROW = 7
RESULT_CELL = "B4"

_CHOICES_COLUMN = 8


def write_calculator(model: Model, path: Path) -> None:
    """For the model's own horizon. A patient whom the model cannot score gets a message, never a number."""
    check_horizon(model, None)
    with new_workbook(path) as workbook:
        front = add_sheet(workbook, "Calculator")
        working = _Working(workbook, model)
        _write_front(front, model, working.result())
        for row, variable in enumerate(model.variables, FIRST_INPUT_ROW):
            _write_input(front, working.sheet, model, variable, row)


def _inverse_link(score: str, link: Link) -> str:
    return f"1/(1+EXP(-MAX({score},-700)))" if link == "logit" else f"1-EXP(-EXP(MIN({score},6)))"


class _Working:
    """The sheet of steps: what in column A, its value in B, any coefficient in C, centre in D and product in E."""

    def __init__(self, workbook: "Workbook", model: Model) -> None:
        self._model, self._row = model, 0
        self.sheet = add_sheet(workbook, "Working")
        self.sheet.column_dimensions["A"].width = 52
        for letter in "BCDE":
            self.sheet.column_dimensions[letter].width = 16
        self._heading("Values")
        self._cells = {
            variable.name.casefold(): self._step(variable.name, self._input(variable, f"Calculator!B{row}"))
            for row, variable in enumerate(model.variables, FIRST_INPUT_ROW)
        }

    def result(self) -> str:
        model = self._model
        points = [self._look_up(f"Points for {table.name}", table_cells(table)) for table in model.tables]
        groups = strata(model)
        results = [self._stratum(stratum, points) for stratum in groups]
        result = results[0]
        if groups[0].applies_to:
            result = self._look_up("Which equation", list(zip((g.applies_to for g in groups), results, strict=True)))
        is_risk = model.replace(recalibrations=()).gives_risk
        for step in model.recalibrations:
            self._heading("Recalibration")
            linked = f"LN({result}/(1-{result}))" if step.link == "logit" else f"LN(-LN(1-{result}))"
            old = linked if is_risk else result
            score = f"{self._step('Intercept', step.intercept)}+{self._step('Slope', step.slope)}*{old}"
            for place, term in enumerate(step.spline_terms("x"), start=1):
                bend = excel_formula(parse(term.expression), {"x": old})
                score += f"+{self._step(f'Spline coefficient {place}', term.coefficient)}*{bend}"
            risk = _inverse_link(score, step.link)
            if is_risk and (step.slope > 0 or step.knots):
                risk = f"IF(OR({result}=0,{result}=1),{result},{risk})"
            result, is_risk = self._step("Updated risk", risk), True
        return result

    def _input(self, variable: Variable, cell: str) -> str:
        if variable.kind == "binary":
            return f'IF(OR(TRIM({cell})="yes",TRIM({cell})="1"),1,IF(OR(TRIM({cell})="no",TRIM({cell})="0"),0,NA()))'
        if variable.kind != "category":
            return f"IF(ISNUMBER({cell}),{cell},NA())"
        known = ",".join(f"{cell}={excel_level(level)}" for level in self._model.choices(variable))
        return f'IF({cell}="",NA(),IF(OR({known}),{cell},NA()))'

    def _heading(self, text: str, *others: str) -> None:
        self._row += 2 if self._row else 1
        for cell in write_rows(self.sheet, [[text, *others]], self._row)[0]:
            cell.font = font(bold=True)

    def _put(self, column: int, value: str | float) -> None:
        """Text is a formula here: it is built from the tree, and never is a user's words."""
        if isinstance(value, str):
            self.sheet.cell(self._row, column, f"={value}")
        else:
            write_cell(self.sheet, self._row, column, value)

    def _step(self, name: str, value: str | float) -> str:
        self._row += 1
        write_cell(self.sheet, self._row, 1, name)
        self._put(2, value)
        return f"B{self._row}"

    def _formula(self, text: str, extra: dict[str, str] | None = None) -> str:
        return excel_formula(parse(text), self._cells | (extra or {}))

    def _look_up(self, name: str, rows: Sequence[tuple[str, str | float]], extra: dict[str, str] | None = None) -> str:
        """The value beside the one condition that holds."""
        self._heading(name, "Applies", "Value")
        first = self._row + 1
        for condition, value in rows:
            self._step(condition, f"IF({self._formula(condition, extra)},1,0)")
            self._put(3, value)
        applies, values = (f"{letter}{first}:{letter}{self._row}" for letter in "BC")
        return self._step("Result", f"IF(SUM({applies})=1,INDEX({values},MATCH(1,{applies},0)),NA())")

    def _index(self, equation: Equation, points: list[str]) -> str:
        title = ", ".join(filter(None, ("Terms", equation.applies_to, equation.cause)))
        self._heading(title, "Value", "Coefficient", "Centre", "Product")
        parts = [self._step("Intercept", equation.intercept)] if equation.intercept else []
        first = self._row + 1
        for term in equation.terms:
            value = self._step(term.expression, self._formula(term.expression))
            self._put(3, term.coefficient)
            self._put(4, term.centre)
            self._put(5, f"C{self._row}*({value}-D{self._row})")
        parts += [f"SUM(E{first}:E{self._row})"] if equation.terms else []
        total = "+".join([*parts, *points]) or "0"
        total += f"-{self._step('Mean linear predictor', equation.mean)}" if equation.mean else ""
        return self._step(index_name(self._model), total)

    def _stratum(self, stratum: Stratum, points: list[str]) -> str:
        equation = stratum.equations[0]
        indices = ["0"] if self._model.form == "tree" else [self._index(e, points) for e in stratum.equations]
        risk = self._risk(stratum, indices)
        if not equation.final_risk:
            return risk or indices[0]
        so_far = dict.fromkeys(INDEX_NAMES, indices[0]) | ({RISK_NAME: risk} if risk else {})
        return self._checked(self._step("Final risk", self._formula(equation.final_risk, so_far)))

    def _checked(self, risk: str) -> str:
        return self._step("Risk, if between 0 and 1", f"IF(AND({risk}>=0,{risk}<=1),{risk},NA())")

    def _risk(self, stratum: Stratum, indices: list[str]) -> str:
        model, equation, index = self._model, stratum.equations[0], indices[0]
        if model.form == "logistic":
            return self._step("Risk", _inverse_link(index, "logit"))
        if model.form == "risk":
            return self._checked(index)
        if model.risks:
            whens = tuple(row.when for row in model.risks)
            conditions = whens if model.form == "tree" else band_conditions("points", whens)
            rows = list(zip(conditions, (row.risk for row in model.risks), strict=True))
            return self._look_up("Risk", rows, None if model.form == "tree" else {"points": f"ROUND({index},10)"})
        if model.form not in HAZARD_FORMS or equation.baseline is None:
            return ""
        assert model.horizon
        if model.form == "cause_specific":
            return self._incidence(stratum, indices)
        log_hazard = max(baseline_log_hazard(model, equation, model.horizon), -1e6)
        baseline = self._step(f"Log baseline cumulative hazard at {model.horizon}", log_hazard)
        return self._step("Risk", _inverse_link(f"{baseline}+{index}", "cloglog"))

    def _incidence(self, stratum: Stratum, indices: list[str]) -> str:
        """One row for each step of the baselines."""
        model = self._model
        assert model.horizon
        tables = [e.baseline for e in stratum.equations if isinstance(e.baseline, BaselineTable)]
        ratios = [self._step(f"Hazard ratio, cause {k}", f"EXP({index})") for k, index in enumerate(indices, 1)]
        self._heading("Steps of the baseline", "Event-free", "Incidence", "Outcome's hazard", "Whole hazard")
        self._step("Start", 1.0)
        self._put(3, 0.0)
        for number, jump in enumerate(hazard_jumps(tables, served_days(tables[0], model.horizon, None, model.name)), 1):
            before, row = self._row, self._row + 1
            stays = f"MAX(1-E{row},0)" if tables[0].between == "steps" else f"EXP(-E{row})"
            hazards = [f"{number_text(size).upper()}*{ratio}" for size, ratio in zip(jump, ratios, strict=True)]
            self._step(f"Step {number}", f"B{before}*{stays}")
            self._put(3, f"C{before}+(B{before}-B{row})*D{row}/E{row}")
            self._put(4, hazards[0])
            self._put(5, "+".join(hazards))
        return self._step("Risk", f"C{self._row}")


def _write_front(sheet: "Worksheet", model: Model, result: str) -> None:
    from openpyxl.styles import Alignment

    sheet.sheet_view.showGridLines = False
    for letter, width in zip("ABCD", (44, 24, 14, 44), strict=True):
        sheet.column_dimensions[letter].width = width
    write_cell(sheet, 1, 1, model.name).font = font(bold=True, size=16)
    write_cell(sheet, 2, 1, " · ".join(filter(None, (model.population, model.citation))))
    name = write_cell(sheet, 4, 1, result_name(model))
    answer = sheet[RESULT_CELL]
    answer.value = f'=IF(ISNUMBER(Working!{result}),Working!{result},"Check the values")'
    name.font = answer.font = font(bold=True, size=13)
    name.alignment, answer.alignment = Alignment(wrap_text=True), Alignment(horizontal="right")
    answer.number_format = "0.0%" if model.gives_risk else "General"
    for cell in write_rows(sheet, [["Patient", "Value", "Unit", "Expected"]], FIRST_INPUT_ROW - 1)[0]:
        cell.font = font(bold=True)
    row = FIRST_INPUT_ROW + len(model.variables) + 1
    write_cell(sheet, row, 1, "The model").font = font(bold=True)
    lines = [*equation_lines(model), model.notes, "For research. This calculator is not a medical device."]
    for offset, line in enumerate(filter(None, lines), 1):
        write_cell(sheet, row + offset, 1, line).alignment = Alignment(wrap_text=True, vertical="top")
        sheet.merge_cells(start_row=row + offset, end_row=row + offset, start_column=1, end_column=4)
        sheet.row_dimensions[row + offset].height = min(15 * (1 + len(line) // 120), 400)
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]


def _write_input(front: "Worksheet", working: "Worksheet", model: Model, variable: Variable, row: int) -> None:
    from openpyxl.styles import Alignment, Border, PatternFill, Side
    from openpyxl.worksheet.datavalidation import DataValidation

    choices = model.choices(variable)
    expected = listed(choices, "or") if choices else variable.range_text
    entry = write_rows(front, [[variable.title, None, variable.unit, expected]], row)[0][1]
    line = Side(style="thin", color="B4BFCC")
    entry.fill, entry.border = PatternFill("solid", fgColor="FDF2D9"), Border(line, line, line, line)
    entry.alignment = Alignment(horizontal="right")
    if choices:
        # The list lives in cells, as one typed into the rule cannot hold commas.
        values = [choice if (number := level_number(choice)) is None else number for choice in choices]
        cells = [write_cell(working, row, column, value) for column, value in enumerate(values, _CHOICES_COLUMN)]
        first, last = (f"${cell.column_letter}${row}" for cell in (cells[0], cells[-1]))
        rule = DataValidation("list", f"Working!{first}:{last}")
    else:
        low = -1e300 if variable.lowest is None else variable.lowest
        high = 1e300 if variable.highest is None else variable.highest
        rule = DataValidation("decimal", number_text(low), number_text(high), errorStyle="warning")
        rule.error = "This is not a number in the expected range. Check the value and its unit."
    rule.showErrorMessage = True
    rule.add(entry)
    front.add_data_validation(rule)
