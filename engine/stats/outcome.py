"""What happened to each patient by the horizon."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from .links import CLOGLOG, LOGIT, Link

EVENT, COMPETING = 1, 2


@dataclass(frozen=True, eq=False)
class Outcome:
    status: Ints
    """0 for no event, `EVENT` or `COMPETING`."""
    days: Floats
    horizon: float
    time_to_event: bool
    """Whether the time-to-event measures apply. Otherwise the binary ones do, weighted where patients were lost."""
    study: Ints | None = None
    """Censoring is estimated within each."""
    loss_ratio: Floats | None = None
    """Each patient's relative hazard of being lost, where that depends on the predicted risk."""

    @classmethod
    def yes_or_no(cls, status: Ints | Bools) -> "Outcome":
        return cls((status == EVENT).astype(np.int8), np.zeros(len(status)), 0.0, time_to_event=False)

    @classmethod
    def followed(cls, status: Ints, days: Floats, horizon: float, *, time_to_event: bool = True) -> "Outcome":
        """Follow-up past the horizon is ignored, and an event on the horizon counts."""
        # A change of unit must not push an event across the horizon, or split a tie.
        days, horizon = np.round(days, 8), float(np.round(horizon, 8))
        status = np.where(days <= horizon, status, 0).astype(np.int8)
        outcome = cls(status, np.minimum(days, horizon), horizon, time_to_event)
        return outcome if time_to_event or outcome.lost.any() else cls.yes_or_no(status)

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Outcome":
        study = None if self.study is None else self.study[rows]
        loss_ratio = None if self.loss_ratio is None else self.loss_ratio[rows]
        return replace(self, status=self.status[rows], days=self.days[rows], study=study, loss_ratio=loss_ratio)

    def traits(self) -> list[Ints | Floats]:
        """Patients who agree on these had the same outcome."""
        traits = (self.status, self.days if self.horizon else None, self.study, self.loss_ratio)
        return [trait for trait in traits if trait is not None]

    @property
    def event(self) -> Bools:
        return np.equal(self.status, EVENT)

    @property
    def limiting_events(self) -> int:
        """Those that bound how much can be fitted: for a yes-or-no outcome, the patients with the rarer one."""
        events = int(self.event.sum())
        return events if self.time_to_event else min(events, len(self) - events)

    @property
    def positive_days(self) -> Floats:
        """For taking logarithms: a time of 0 becomes half the smallest positive time."""
        return np.asarray(np.maximum(self.days, self.days.min(initial=self.horizon, where=self.days > 0) / 2))

    @property
    def lost(self) -> Bools:
        """Censored before the horizon. Reaching it is not loss to follow-up."""
        return np.equal(self.status, 0) & (self.days < self.horizon)

    @property
    def reached(self) -> Bools:
        """Still followed at the horizon."""
        return self.days >= self.horizon

    @property
    def has_competing(self) -> bool:
        return bool((self.status == COMPETING).any())

    @property
    def link(self) -> Link:
        return CLOGLOG if self.time_to_event else LOGIT
