"""Saying how one source records one outcome. It needs no model, and no session."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.duration import DAYS_IN, TimeUnit
from engine.matching.describe import MEANING_WORDS
from engine.matching.levels import BLANK
from engine.matching.outcome import MOST_STATUSES, holds_dates, settled_meanings
from engine.matching.patients import Patients
from engine.matching.spec import EventMatch, OutcomeMatch
from gui.pages.match.fields import CHOOSE, DATES, NUMBERS, ColumnBox, Fields, ValueMap, tallied
from gui.theme.spacing import WIDE
from gui.widgets.buttons import Button
from gui.widgets.editors import CheckBox, ChoiceBox, DurationEdit, TextEdit
from gui.widgets.layout import STRETCH, add, column, holding, row

_MEANINGS = [(meaning, words.capitalize()) for meaning, words in MEANING_WORDS.items() if meaning != "unknown"]


class _EventEditor(QWidget):
    edited = Signal(object)
    removed = Signal()

    def __init__(self, position: int) -> None:
        super().__init__()
        self._event = EventMatch(column="")
        self._column, self._meanings = ColumnBox(), ValueMap()
        self._time = ColumnBox(("number", "date"), "None: a yes-or-no outcome")
        self._unit = ChoiceBox[TimeUnit | None]([(None, CHOOSE), *((unit, unit) for unit in DAYS_IN)])
        self._competes = CheckBox("It competes with the outcome")
        self._remove = Button("Remove this event", self.removed.emit, "quiet", icon="remove")
        number = f" {position + 1}" if position else ""
        self._form = form = Fields()
        form.add(f"Event{number}", self._column, tip="The column that says whether it happened, or on what date")
        form.addRow(self._meanings)
        form.add(f"Follow-up{number}", self._time, tip="The time to the event or to the last contact, or its date")
        form.add(f"Unit of time{number}", self._unit)
        form.addRow("", self._competes)
        form.addRow("", self._remove)
        self.setLayout(form)
        self._column.edited.connect(lambda name: self._change(column=name, meanings={}, competes=False))
        self._meanings.edited.connect(
            lambda placed: self._change(meanings={value: meaning or "unknown" for value, meaning in placed.items()})
        )
        self._time.edited.connect(lambda name: self._change(time_column=name, time_unit=None))
        self._unit.edited.connect(lambda unit: self._change(time_unit=unit))
        self._competes.edited.connect(lambda competes: self._change(competes=competes))

    def show_event(self, event: EventMatch, outcome: OutcomeMatch, patients: Patients) -> bool:
        """Returns whether it involves dates."""
        self._event = event
        source = patients.table.find(event.column) if event.column else None
        dated = source is not None and holds_dates(source, event, outcome)
        levels = patients.levels(source) if source and not dated else None
        listed = levels is not None and len(levels.levels) <= MOST_STATUSES
        if source and levels is not None and listed:
            settled = settled_meanings(source, levels.levels, event, patients.notes())
            meanings = dict(zip(levels.levels, settled, strict=True))
            meanings[BLANK] = event.meanings.get(BLANK)
            placed = {value: None if each == "unknown" else each for value, each in meanings.items() if each}
            self._meanings.show_values(tallied(levels), _MEANINGS, placed, "Not known")
        time = patients.table.find(event.time_column) if event.time_column and not dated else None
        self._column.show_column(patients.table, event.column)
        self._time.show_column(patients.table, event.time_column)
        self._unit.set_value(event.time_unit)
        self._competes.set_value(event.competes)
        several = len(outcome.events) > 1
        for field, visible in (
            (self._meanings, listed),
            (self._time, source is not None and not dated),
            (self._unit, time is not None and time.kind != "date" and not time.time_unit),
            (self._competes, dated and (several or event.competes)),
            (self._remove, several),
        ):
            self._form.show_row(field, visible)
        return dated or (time is not None and time.kind == "date")

    def _change(self, **changes: Any) -> None:
        self._event = self._event.replace(**changes)
        self.edited.emit(self._event)


class OutcomeEditor(QWidget):
    """`edited` gives the whole `OutcomeMatch`."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._outcome = OutcomeMatch(name="")
        self._editors: list[_EventEditor] = []
        self._events = column(gap=WIDE)
        self._start, self._last = ColumnBox(DATES), ColumnBox(DATES, "None")
        self._entry = ColumnBox(NUMBERS, "None: times run from 0")
        self._within, self._name = DurationEdit("Any time", "days"), TextEdit()
        self._within.unit.setAccessibleName("Unit of the time within which it counts")
        self._absent = CheckBox("This outcome was not collected")
        self._another = Button(
            "Add another event", self._add, "quiet", icon="add", tip="The outcome is whichever event comes first"
        )
        self._form = form = Fields()
        form.add("Start date", self._start, tip="The date from which follow-up runs")
        form.add("Start time", self._entry, tip="It is subtracted from the follow-up, whose unit it must have")
        form.add(
            "Last contact",
            self._last,
            tip="For patients with no date above: when they were last known to be free of it",
        )
        form.add("Within", self._within, tip="Makes it a yes or no. Leave it empty to use the model's horizon.")
        form.add("Name in results", self._name)
        self._details = holding(column(self._events, row(self._another, STRETCH), form))
        self.setLayout(column(self._details, self._absent))
        for start in (self._start, self._entry):
            start.edited.connect(lambda name: self._change(start_column=name))
        self._last.edited.connect(lambda name: self._change(last_contact_column=name))
        self._within.edited.connect(lambda within: self._change(within=within))
        self._name.edited.connect(lambda name: self._change(name=name or self._outcome.name))
        self._absent.edited.connect(lambda absent: self._change(collected=not absent))

    def show_outcome(self, outcome: OutcomeMatch | None, patients: Patients, name: str = "") -> None:
        """An outcome that is yet to be defined takes `name`, or else that of its column."""
        self._outcome = outcome = outcome or OutcomeMatch(name=name)
        events = outcome.events or (EventMatch(column=""),)
        while len(self._editors) < len(events):
            self._editors.append(editor := _EventEditor(position := len(self._editors)))
            editor.edited.connect(partial(self._set_event, position))
            editor.removed.connect(partial(self._set_event, position, None))
            add(self._events, editor)
        for position, editor in enumerate(self._editors):
            editor.setVisible(position < len(events))
        dated = [
            editor.show_event(event, outcome, patients) for editor, event in zip(self._editors, events, strict=False)
        ]
        timed = any(dated) or any(event.time_column for event in events)
        for start in (self._start, self._entry):
            start.show_column(patients.table, outcome.start_column)
        self._last.show_column(patients.table, outcome.last_contact_column)
        self._within.set_value(outcome.within)
        self._name.set_value(outcome.name)
        self._absent.set_value(not outcome.collected)
        self._details.setVisible(outcome.collected)
        self._another.setVisible(all(event.column for event in events))
        for field, visible in (
            (self._start, any(dated)),
            (self._entry, timed and not any(dated)),
            (self._last, any(dated)),
            (self._within, timed or outcome.within is not None),
            (self._name, bool(outcome.events)),
        ):
            self._form.show_row(field, visible)

    def _add(self) -> None:
        self._change(events=(*self._outcome.events, EventMatch(column="")))

    def _set_event(self, position: int, event: EventMatch | None) -> None:
        before = self._outcome
        events = (*before.events[:position], *([event] if event else []), *before.events[position + 1 :])
        # An outcome that was named after its column follows it.
        follows = not before.name or (not before.serves and before.name in (each.column for each in before.events[:1]))
        name = events[0].column if follows and len(events) == 1 else ""
        self._change(events=events, name=name or before.name)

    def _change(self, **changes: Any) -> None:
        self._outcome = self._outcome.replace(**changes)
        self.edited.emit(self._outcome if self._outcome.name else self._outcome.replace(name="Outcome"))
