"""Sums over a matrix of weights: patients down, resamples across."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.arrays import Bools, Floats, Ints
from ..core.progress import checkpoint

# The most numbers in one working matrix. It bounds memory, whatever the number of patients.
MATRIX_BUDGET = 4_000_000
_RUN = 8
_MOST_PRODUCTS = 16_000_000


def summing(groups: Ints, count: int) -> sparse.csc_array:
    """The matrix that adds rows up by group. Rows of group -1 are skipped."""
    kept = groups >= 0
    starts = np.zeros(len(groups) + 1, np.int32)
    np.cumsum(kept, out=starts[1:])
    return sparse.csc_array((np.ones(starts[-1]), groups[kept].astype(np.int32), starts), shape=(count, len(groups)))


def dot(values: Floats, weights: Floats) -> Floats:
    """`values @ weights`, which for a vector would not let other threads run meanwhile."""
    return np.asarray(np.dot(values, weights))


def total(weights: Floats) -> Floats:
    # A product is the quickest way to add up the rows of a narrow matrix.
    return weights.sum(axis=0) if weights.shape[1] == 1 else dot(np.ones(len(weights)), weights)


def weighted_sum(values: Floats, weights: Floats) -> Floats:
    """Column by column. Either matrix may have one column, which then serves for all."""
    if values.shape[1] == 1:
        return dot(values[:, 0], weights)
    if weights.shape[1] == 1:
        return dot(weights[:, 0], values)
    sums: Floats = np.einsum("ib,ib->b", values, weights)
    return sums


def _running_sums(matrix: Floats, way: slice) -> Floats:
    """NumPy's walks one column at a time. Multiplying short runs of rows by a triangle is several times quicker."""
    rows, columns = matrix.shape
    if columns < 8 or rows < 4 * _RUN:
        return np.cumsum(matrix[way], axis=0)[way]
    whole, sums = rows - rows % _RUN, np.empty(matrix.shape)
    runs = sums[way][:whole][way].reshape(-1, _RUN, columns)
    np.matmul(np.tri(_RUN)[way, way].copy(), matrix[way][:whole][way].reshape(runs.shape), out=runs)
    runs = runs[way, way]
    carried = sum_from_top(runs[:, -1].copy())
    runs[1:] += carried[:-1, None]
    sums[way][whole:] = np.cumsum(matrix[way][whole:], axis=0) + carried[-1]
    return sums


def sum_from_top(matrix: Floats) -> Floats:
    """Each row's sum with those above."""
    return _running_sums(matrix, slice(None))


def sum_from_bottom(matrix: Floats) -> Floats:
    """Each row's sum with those below."""
    return _running_sums(matrix, slice(None, None, -1))


def tail_sums(weights: Floats, starts: Ints) -> Floats:
    """Each column's sum from its starting row down."""
    if len(starts) == 1:
        return total(weights[starts[0] :])
    tails = sum_from_bottom(np.vstack([weights, np.zeros(weights.shape[1])]))
    return np.asarray(np.take_along_axis(tails, starts[None, :], axis=0)[0])


def gram(design: Floats, weights: Floats) -> Floats:
    """X'WX for each column of weights, with shape (columns, terms, terms)."""
    terms = design.shape[1]
    if weights.shape[1] < terms or design.size * terms > _MOST_PRODUCTS:
        return np.stack([(design.T * column) @ design for column in weights.T])
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    return (weights.T @ products).reshape(-1, terms, terms)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by, as for a hazard with nobody at risk."""
    return top / np.where(bottom > 0, bottom, np.inf)


def quantiles(ordered: Floats, shares: Sequence[float]) -> Floats:
    """Of values that are already sorted, as R's default gives them."""
    places = np.array(shares) * (len(ordered) - 1)
    below = places.astype(np.intp)
    low, high = ordered[below], ordered[np.minimum(below + 1, len(ordered) - 1)]
    return np.asarray(low + (places - below) * (high - low))


def dense_rank(keys: Ints | Floats) -> Ints:
    """0 for the smallest value, 1 for the next, and so on."""
    if keys.dtype.kind == "i" and len(keys) and keys.min() >= 0 and keys.max() < 8 * len(keys):
        return (np.cumsum(np.bincount(keys) > 0) - 1).take(keys.astype(np.intp, copy=False))
    return np.unique(keys, return_inverse=True)[1]


def sum_by_group(groups: Ints, values: Floats | Bools, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)


def rows_by_group(groups: Ints, count: int = 0) -> list[Ints]:
    """The rows of group 0, of group 1 and so on, each ascending."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups, minlength=count))[:-1])


class Merged(NamedTuple):
    group_of: Ints
    """Groups are numbered in the order of the traits, the first trait counting most."""
    members: Ints
    """One row from each group."""


def merge_alike(traits: Sequence[Ints | Floats]) -> Merged:
    """Groups the rows that agree on every trait."""
    groups = dense_rank(traits[0])
    for trait in traits[1:]:
        if groups.max() + 1 == len(groups):
            break
        if (trait == trait[0]).all():
            continue
        checkpoint()
        ranks = dense_rank(trait)
        groups = dense_rank(groups * (ranks.max() + 1) + ranks)
    members = np.empty(groups.max() + 1, np.intp)
    members[groups] = np.arange(len(groups))
    return Merged(groups, members)


def column_blocks(rows: int, columns: int, budget: int = MATRIX_BUDGET, narrowest: int = 16) -> list[slice]:
    """Runs of columns that fit the budget. NumPy is slow on narrow matrices, so those become single columns."""
    width = min(budget // max(rows, 1), 500)
    width = width if width >= narrowest else 1
    return [slice(start, min(start + width, columns)) for start in range(0, columns, width)]
