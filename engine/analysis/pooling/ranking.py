"""Rival strategies, variants or models, in the order of their probability of good performance."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from ...core.estimate import value_of
from ..performance import Key
from .analysis import Analysis
from .options import Criterion
from .results import Ranked, Ranking

# Probabilities are shown to the nearest percent, and the studies support no finer order.
TIE = 0.005


def rankings(analyses: Sequence[Analysis]) -> Iterator[Ranking]:
    contenders = [a for a in analyses if not a.source.difference and not a.source.key.subgroup]
    corrected = {
        a.source.key.replace(evaluation="apparent") for a in contenders if a.source.key.evaluation == "corrected"
    }
    plain = [a for a in contenders if not a.source.key.strategy and a.source.key not in corrected]
    strategies = [a for a in contenders if a.source.key.strategy]
    yield from _rank("strategy", strategies, lambda key: key.replace(strategy="", evaluation=""))
    yield from _rank("variant", plain, lambda key: key.replace(variant="", evaluation=""))
    published = [a for a in plain if a.source.key.variant in ("", "original")]
    yield from _rank("model", published, lambda key: key.replace(model=""))


def _rank(
    of: Literal["strategy", "variant", "model"], analyses: Sequence[Analysis], shared: Callable[[Key], Key]
) -> Iterator[Ranking]:
    contests = defaultdict(list)
    for analysis in analyses:
        # Models that were validated in different data sets have met different patients.
        tried_in = frozenset(study.name for study in analysis.source.studies if analysis.source.unit == "data sets")
        contests[shared(analysis.source.key), tried_in].append(analysis)
    for rivals in contests.values():
        if len({getattr(rival.source.key, of) for rival in rivals}) < 2:
            continue
        criteria = max((rival.criteria for rival in rivals), key=len)
        entries = _entries(rivals, criteria)
        if any(entry.rank for entry in entries):
            yield Ranking(of=of, criteria=criteria, entries=entries)


def _entries(rivals: Sequence[Analysis], criteria: Sequence[Criterion]) -> tuple[Ranked, ...]:
    chances = {rival: rival.p_good(criteria) for rival in rivals}
    values = {rival: value for rival in rivals if (value := value_of(chances[rival])) is not None}
    ranks: dict[Analysis, int] = {}
    for place, rival in enumerate(sorted(values, key=lambda rival: -values[rival]), start=1):
        equals = (
            rank
            for earlier, rank in ranks.items()
            if _same_evidence(earlier, rival, criteria)
            or (rank == list(ranks).index(earlier) + 1 and values[earlier] - values[rival] < TIE)
        )
        ranks[rival] = next(equals, place)
    return tuple(
        Ranked(
            key=rival.source.key,
            p_good=chances[rival],
            rank=ranks.get(rival),
            tied=list(ranks.values()).count(ranks.get(rival, 0)) > 1,
        )
        for rival in sorted(rivals, key=lambda rival: ranks.get(rival, len(rivals) + 1))
    )


def _same_evidence(one: Analysis, other: Analysis, criteria: Sequence[Criterion]) -> bool:
    """Rivals with the same results on every criterion differ only in what the fit borrows from other measures."""
    measures = [rule.measure for rule in criteria]
    first, second = (rival.sample.only(measures).values for rival in (one, other))
    return first.shape == second.shape and bool(np.allclose(first, second, rtol=0, atol=1e-8, equal_nan=True))
