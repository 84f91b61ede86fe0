"""`cpmval validate`: published models on patients' data."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..analysis.plan import Plan
from ..analysis.review.preset import UPSHAW_CHOICES, follow_upshaw
from ..core.findings import raise_if_blocked, refusal
from ..core.measures import MEASURES, RATE_THRESHOLDS, THRESHOLD_MEASURES
from ..core.progress import Progress
from ..core.words import folded
from ..data.numbers import parse_number
from ..matching.normal import normal_value_problem
from ..matching.spec import Subgrouping
from ..models.model import Model, risk_column_model
from ..models.sheet import open_models
from .arguments import add_patient_arguments, answers_from, names, options_from, sources_from
from .pool import add_pooling_arguments, pooling_from
from .strategies import add_strategy_arguments, strategies_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_patient_arguments(parser)
    add = parser.add_argument
    add("--model", action="append", default=[], type=Path, metavar="SHEET", help="a model sheet; may be repeated")
    add("--risk", action="append", default=[], metavar="COLUMN", help="a column of ready-made risks; may be repeated")
    add("--update", action="store_true", help="also recalibrate and refit each model")
    add("--measures", metavar="LIST", help="as in c,slope,oe; by default, all")
    add("--thresholds", metavar="LIST", help="risks at which to act, as in 0.1,0.2")
    add("--subgroup", action="append", default=[], metavar="NAME[:CUTS]", help="as in sex, or age:65,75")
    add("--normal", action="append", default=[], metavar="NAME=VALUE", help="what a blank counts as; may be repeated")
    add("--preset", choices=("upshaw",), help=UPSHAW_CHOICES.replace("%", "%%"))
    add_strategy_arguments(parser)
    add_pooling_arguments(parser)


def build_plan(arguments: argparse.Namespace, progress: Progress) -> Plan:
    answers = answers_from(arguments)
    progress.report(0, "Reading the models")
    models = _models(arguments, answers)
    plan = Plan(
        sources=sources_from(arguments, models), models=models, answers=answers, strategies=strategies_from(arguments)
    )
    plan = follow_upshaw(plan) if arguments.preset else plan
    options = options_from(arguments, plan.options).replace(
        update=arguments.update or plan.options.update,
        measures=_measures(arguments.measures),
        thresholds=_thresholds(arguments.thresholds),
        subgroups=tuple(map(_subgrouping, arguments.subgroup)),
        normal_values=_normal_values(arguments.normal, models),
    )
    return plan.replace(options=options, pooling=pooling_from(arguments))


def _models(arguments: argparse.Namespace, answers: dict[str, str]) -> tuple[Model, ...]:
    typed = [each for sheet in arguments.model for each in open_models(sheet, answers)]
    findings = [finding for each in typed for finding in each.findings]
    raise_if_blocked(findings)
    arguments.warnings += [finding.message for finding in findings if finding.severity == "warning"]
    models = (*(each.model for each in typed if each.model), *map(risk_column_model, arguments.risk))
    if not models:
        raise refusal("no-model", "There is no model to validate.", option="--model SHEET or --risk COLUMN")
    name, uses = Counter(model.name for model in models).most_common(1)[0]
    if uses > 1:
        raise refusal("repeated-model", f'Two models are named "{name}". Give each its own name in its sheet.')
    return models


def _measures(text: str | None) -> tuple[str, ...]:
    known = {*MEASURES, *(name + ending for name in THRESHOLD_MEASURES for ending in RATE_THRESHOLDS)}
    chosen = tuple(name.lower() for name in names(text))
    if unknown := [name for name in chosen if name not in known]:
        raise refusal("bad-arguments", f'"{unknown[0]}" is not a measure. --measures takes: {", ".join(MEASURES)}.')
    return chosen


def _numbers(text: str | None, option: str) -> tuple[float, ...]:
    numbers = [parse_number(item) for item in names(text)]
    if None in numbers:
        raise refusal("bad-arguments", f'{option} needs numbers with commas between them, not "{text}".')
    return tuple(sorted({number for number in numbers if number is not None}))


def _thresholds(text: str | None) -> tuple[float, ...]:
    thresholds = _numbers(text, "--thresholds")
    if not all(0 < threshold < 1 for threshold in thresholds):
        raise refusal("bad-arguments", "--thresholds takes risks between 0 and 1, such as 0.2 for 20%.")
    return thresholds


def _normal_values(texts: Sequence[str], models: Sequence[Model]) -> dict[str, str]:
    pairs = [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]
    if not all(name and value for name, value in pairs) or len({folded(name) for name, _ in pairs}) < len(pairs):
        raise refusal("bad-arguments", "--normal takes NAME=VALUE, as in lactate=1, once for each variable.")
    if problem := normal_value_problem(models, dict(pairs)):
        raise refusal("bad-normal-value", problem, option="--normal")
    return dict(pairs)


def _subgrouping(text: str) -> Subgrouping:
    variable, _, cuts = text.partition(":")
    return Subgrouping(variable=variable.strip(), cuts=_numbers(cuts, "--subgroup"))
