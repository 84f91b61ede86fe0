"""What a model asks of one variable."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..core.lazy import lazy
from ..core.words import counted, folded
from ..data.cells import cell_text
from ..formula.language import parse
from ..formula.tree import Name
from ..models.model import Model, Variable, VariableKind
from .units import FAMILIES, Unit, find_unit, unit_key
from .vocabulary import Concept, Range, concept_of

# `any` takes a column as it is, for a model that is yet to be developed.
NeedKind: TypeAlias = VariableKind | Literal["any"]

# An item of a score may be graded if the risk table goes beyond what one yes to each item would give.
BareTerm: TypeAlias = Literal["", "predictor", "item", "graded item"]

# The reference group of a category whose levels the model does not list.
OTHER = "any other"


@dataclass(frozen=True)
class Need:
    name: str
    kind: NeedKind = "any"
    unit: str = ""
    levels: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    """The values that the model's terms test for."""
    lowest: float | None = None
    highest: float | None = None
    inferred: bool = False
    label: str = ""
    model: str = ""
    """Set where the user matched it for this model alone."""
    bare: BareTerm = ""
    """Set for an undescribed number that is a term by itself, as a yes or no would be."""

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def heading(self) -> str:
        """As in `Creatinine, mg/dL` or `Smoking, 3 levels`."""
        levels = counted(len(self.levels), "level") if self.levels else counted(len(self.tested), "named level")
        detail = {"binary": "yes or no", "category": levels, "risk": "risk"}.get(self.kind)
        heading = ", ".join(filter(None, (self.title, detail or self.unit)))
        return f"{heading} ({self.model})" if self.model else heading

    @property
    def targets(self) -> tuple[str, ...]:
        """What a column's values can be recoded to. Empty for a number."""
        if self.kind == "category":
            return self.levels or (*self.tested, OTHER)
        return ("1", "0") if self.kind == "binary" else ()

    @lazy
    def key(self) -> str:
        """Needs that share it are one row of the matching."""
        kind = "number" if self.kind == "any" else self.kind
        return "\n".join((folded(self.name), self.model, kind, unit_key(self.unit), *sorted(map(folded, self.targets))))

    @lazy
    def concept(self) -> Concept | None:
        """None where the model's unit shows that the name means something else."""
        concept = concept_of(self.label, self.name)
        return None if concept and self.unit and not find_unit(self.unit, concept.units) else concept

    @lazy
    def units(self) -> tuple[Unit, ...]:
        """Those that can be turned into the model's."""
        if self.concept:
            return self.concept.units
        own = (Unit(self.unit),) if self.unit else ()
        return next((family for family in FAMILIES if find_unit(self.unit, family)), own)

    @lazy
    def own_unit(self) -> Unit | None:
        return find_unit(self.unit, self.units) if self.unit else None

    @property
    def stated_range(self) -> Range | None:
        if self.lowest is None and self.highest is None:
            return None
        return (
            -float("inf") if self.lowest is None else self.lowest,
            float("inf") if self.highest is None else self.highest,
        )

    def possible(self, unit: Unit | None) -> Range | None:
        """What one patient can have, in this unit."""
        return self._in(unit, self.concept.possible if self.concept and self._adult else None)

    def typical(self, unit: Unit | None) -> Range | None:
        """Where the median of a group should lie, in this unit."""
        return self._in(unit, self.concept.typical if self.concept and self._adult else None)

    @property
    def expected(self) -> Range | None:
        """The range to show the user, in the model's unit."""
        return self.stated_range or self.possible(self.own_unit)

    @property
    def _adult(self) -> bool:
        """False where the model's own range rules out the usual values, as for the weight of newborns."""
        if not (self.concept and self.concept.typical and self.own_unit and self.stated_range):
            return True
        low, high = map(self.own_unit.to_base.of, self.stated_range)
        return low < self.concept.typical[1] and high > self.concept.typical[0]

    def _in(self, unit: Unit | None, base: Range | None) -> Range | None:
        if unit and base:
            return unit.to_base.inverse().of(base[0]), unit.to_base.inverse().of(base[1])
        if unit and self.own_unit and self.stated_range:
            return self.own_unit.to(unit).of(self.stated_range[0]), self.own_unit.to(unit).of(self.stated_range[1])
        return None if unit else self.stated_range


def need_of(model: Model, variable: Variable, *, alone: bool = False) -> Need:
    return Need(
        name=variable.name,
        kind=variable.kind,
        unit=variable.unit if variable.kind == "number" else "",
        levels=variable.levels,
        tested=tuple(dict.fromkeys(map(cell_text, model.tested_levels(variable.name)))),
        lowest=variable.lowest,
        highest=variable.highest,
        inferred=variable.inferred,
        label=variable.label,
        model=model.name if alone else "",
        bare=_bare_term(model, variable),
    )


def _bare_term(model: Model, variable: Variable) -> BareTerm:
    if not variable.inferred or variable.kind != "number":
        return ""
    name = folded(variable.name)
    formulas = (parse(term.expression) for equation in model.equations for term in equation.terms)
    uses = [formula.tree for formula in formulas if name in map(folded, formula.variables)]
    if not uses or not all(isinstance(tree, Name) for tree in uses):
        return ""
    if model.form != "score" or len(model.variables) == 1:
        return "predictor"
    highest = max((float(end) for row in model.risks for end in re.findall(r"\d+(?:\.\d+)?", row.when)), default=0)
    once_each = sum(abs(term.coefficient) for equation in model.equations for term in equation.terms)
    return "graded item" if highest > once_each and not model.tables else "item"
