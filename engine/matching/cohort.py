"""Matched patients, ready for analysis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..core.arrays import Categories, Floats, Ints, Variables
from ..core.duration import Duration
from ..core.findings import Finding
from ..core.frozen import Frozen


class Exclusion(Frozen):
    study: str
    reason: str
    patients: int
    unknown_outcome: bool = False


@dataclass(frozen=True, eq=False)
class Needs:
    """How one model draws on a cohort."""

    sources: tuple[str, ...]
    """The cohort's variables that it uses."""
    derive: Callable[[Variables], Variables]
    """From the cohort's variables, complete or not, to the model's own: its names, units, levels and recipes."""
    footnotes: tuple[str, ...] = ()
    """Proxies and fixed values, to stand under every result that they touch."""
    findings: tuple[Finding, ...] = ()
    """On its own variables. Those on the files and the outcome are the cohort's."""
    not_collected: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a variable that some files lack: their studies. No rule for a blank holds there."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """The eligible patients of one data set whose outcome is known. Every model of that outcome shares it."""

    dataset: str
    outcome: str
    study: Categories
    """One level, the data set's name, where it has no studies."""
    status: Ints
    """0 for no event, 1 for the event, 2 for a competing event."""
    days: Floats | None
    """Follow-up, not yet cut at any horizon. None for a yes-or-no outcome."""
    variables: Variables
    """What imputation fills: measured values, before any recipe or term. All missing where a study lacks one."""
    needs: Mapping[str, Needs]
    """By model name."""
    subgroups: Mapping[str, Categories] = field(default_factory=dict)
    exclusions: tuple[Exclusion, ...] = ()
    """Every row of the files that is not here, in the order in which it was left out."""
    findings: tuple[Finding, ...] = ()
    within: Duration | None = None
    """The outcome is a yes or no by this time. It has `days` only if someone was lost sooner."""
    stacked: tuple[Variables, ...] = ()
    """Imputations that came in the file, each shaped like `variables`, which is missing wherever they differ."""

    def __len__(self) -> int:
        return len(self.status)
