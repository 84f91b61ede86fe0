"""What a match does to the patients' values. No performance is shown, so nobody can tune the matching to it."""

import math
from collections import Counter
from collections.abc import Mapping

from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.core.duration import Duration
from engine.core.findings import InputError
from engine.core.words import counted, folded
from engine.matching.check import Cell, MatchCheck
from engine.matching.preview import Histogram, Preview, preview, work_patient
from engine.report.figure import Axis, Boxes, Figure, Layer, Panel
from engine.report.text import number_text
from gui.pages.match.fields import Fields
from gui.tasks import Tasks
from gui.theme.spacing import TIGHT, WIDE
from gui.widgets.editors import ChoiceBox, IntegerEdit
from gui.widgets.figure_view import FigureView
from gui.widgets.layout import Disclosure, add, clear, column
from gui.widgets.text import ElidedLabel, label

_PLOT_HEIGHT = 190


class _Lines(QWidget):
    """A small table under a muted header. Its first column gives way."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(WIDE)
        self._grid.setVerticalSpacing(TIGHT)
        self._lines: list[tuple[str, ...]] = []

    def set_lines(self, lines: list[tuple[str, ...]], stretches: tuple[int, ...]) -> None:
        self.setVisible(len(lines) > 1)
        if lines == self._lines:
            return
        self._lines = lines
        clear(self._grid)
        for at, stretch in enumerate(stretches):
            self._grid.setColumnStretch(at, stretch)
        for down, line in enumerate(lines):
            for across, text in enumerate(line):
                words = ElidedLabel(text, "body" if down else "small")
                words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                self._grid.addWidget(words, down, across)


def histogram_figure(histogram: Histogram, title: str) -> Figure:
    edges, counts = histogram.edges, histogram.counts
    low, high, top = edges[0], edges[-1], max(counts) * 1.08
    layers: list[Layer] = []
    if histogram.expected:
        # A very wide range would squeeze the bars flat, so it is shown only as far as they need.
        reach, (lowest, highest) = high - low, histogram.expected
        start, end = max(lowest, min(low, highest) - reach), min(highest, max(high, lowest) + reach)
        layers.append(Boxes([start], [end], [0], [top], "Expected range", "muted", opacity=0.18))
        low, high = min(low, start), max(high, end)
    layers.append(Boxes(edges[:-1], edges[1:], [0] * len(counts), counts, opacity=0.85))
    margin = (high - low) / 40
    x = Axis(f"{title}, {histogram.unit}" if histogram.unit else title, (low - margin, high + margin))
    panel = Panel(x, Axis("Patients", (0, top)), tuple(layers))
    return Figure("values", f"Values of {title}", "", (panel,), size_mm=(120, 45))


class ValuesView(QWidget):
    """A variable's values before and after matching, or where a source's patients went."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks, self._subject = tasks, ""
        self._normal_values: dict[str, str] = {}
        self._figure, self._lines, self._missing = FigureView(None, tasks, bare=True), _Lines(), label(look="small")
        self._figure.setFixedHeight(_PLOT_HEIGHT)
        self.setLayout(column(self._figure, self._lines, self._missing))

    def show_cell(self, cell: Cell, normal_values: Mapping[str, str]) -> None:
        self._normal_values = {folded(name): value for name, value in normal_values.items()}
        subject = f"{cell.source.name}\n{cell.row.key}"
        self._tasks.cancel("match preview")
        if subject != self._subject or not cell.variable:
            self._subject = subject
            self._show(cell, None)
        if matched := cell.variable:
            self._tasks.start("match preview", lambda _: preview(matched), lambda found: self._show(cell, found))
        else:
            self._lines.set_lines(_flow(cell), (4, 1, 0))

    def _show(self, cell: Cell, found: Preview | None) -> None:
        histogram = found.histogram if found else None
        self._figure.setVisible(histogram is not None)
        if histogram and cell.variable:
            self._figure.set_figure(histogram_figure(histogram, cell.variable.need.title))
        changes = [(change.what, change.before, change.after) for change in found.changes] if found else []
        self._lines.set_lines([("", "In the file", "For the model"), *changes], (1, 1, 1))
        self._missing.setVisible(found is not None)
        if found and cell.variable:
            normal = self._normal_values.get(folded(cell.variable.need.name))
            rule = f"A blank counts as {normal}, as chosen under Analysis." if normal else cell.row.about_blanks
            share = f"{found.missing:,} of {counted(len(cell.patients), 'patient')}"
            self._missing.setText(f"Blank for {share}. {rule}" if rule and found.missing else f"Missing for {share}.")


def _flow(cell: Cell) -> list[tuple[str, ...]]:
    counts = Counter({"Rows read": cell.patients.rows_read})
    for exclusion in cell.patients.exclusions:
        counts[exclusion.reason] += exclusion.patients
    counts["Eligible"] = len(cell.patients)
    if outcome := cell.outcome.outcome if cell.outcome and not cell.absent else None:
        counts.update({reason: int(rows.sum()) for reason, rows in outcome.unknown.items() if rows.any()})
        when = f" by {outcome.within}" if outcome.within else "" if outcome.days is None else ", at any time"
        counts.update({"Usable": outcome.usable, f"With the event{when}": outcome.events})
        others = {f"With a competing event{when}": outcome.competing, "Lost sooner": int(outcome.lost.sum())}
        counts.update({words: count for words, count in others.items() if count})
    elif cell.outcome:
        return []
    return [("", "Patients"), *((reason, f"{count:,}") for reason, count in counts.items())]


class PatientView(Disclosure):
    """One patient's risk, to hold against the paper's calculator or a sum by hand."""

    def __init__(self) -> None:
        super().__init__(title="One patient, term by term")
        self._shown: tuple[MatchCheck, Cell, Duration | None] | None = None
        self._model, self._position = ChoiceBox[str](), IntegerEdit(1, 1)
        self._words, self._lines, self._result = label(look="small"), _Lines(), label(look="strong")
        self._form = Fields()
        self._form.add("Model", self._model)
        self._form.add("Patient", self._position)
        add(self.body, self._form, self._words, self._lines, self._result)
        for signal in (self._model.edited, self._position.edited, self.toggle.toggled):
            signal.connect(self._work)

    def show_cell(self, check: MatchCheck, cell: Cell, horizon: Duration | None) -> None:
        models = [name for name in cell.row.models if name in check.models] if cell.variable else []
        self._shown = (check, cell, horizon) if models else None
        self.setVisible(bool(models))
        self._model.set_choices((name, name) for name in models)
        self._form.show_row(self._model, len(models) > 1)
        self._position.setMaximum(max(len(cell.patients), 1))
        self._work()

    def _work(self) -> None:
        if not (self._shown and self.toggle.isChecked()):
            return
        check, cell, horizon = self._shown
        self._lines.set_lines([], ())
        self._result.setText("")
        try:
            worked = work_patient(
                check, cell, check.models[self._model.value() or ""], self._position.value() - 1, horizon
            )
        except InputError as error:
            self._words.setText(error.finding.message)
            return
        if worked is None:
            self._words.setText("This appears once all the model's variables are matched.")
            return
        found = worked.explanation
        values = "; ".join(f"{title} {value}" for title, value in worked.values)
        stratum = f" So {found.applies_to}." if found.applies_to else ""
        self._words.setText(f"Row {worked.row_number}: {values}.{stratum}")
        lines = [(step.term, *map(_number, (step.value, step.coefficient, step.contribution))) for step in found.steps]
        total = [("Total", "", "", _number(found.index))] if found.index is not None else []
        self._lines.set_lines([("Term", "Value", "Coefficient", "Adds"), *lines, *total], (5, 2, 2, 2))
        risk = "" if found.risk is None else f"Predicted risk: {number_text(found.risk, 3, percent=True)}"
        self._result.setText(f"No result: {found.problem}." if found.problem else risk)


def _number(value: float | None) -> str:
    return "" if value is None else "–" if math.isnan(value) else f"{value:.5g}".replace("-", "−")
