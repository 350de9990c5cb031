"""Gomory's mixed-integer cuts (Gomory 1960), which need no knowledge of what the rows mean.

The basis says which sum of rows holds an atom at a fraction. Around a triangle of conflicts that is half of
each row, a + b + c <= 3/2, and since the left side is whole the bound rounds down to 1. Any multipliers give
a valid row, so an error in the solver's only weakens it. The rows hold within bounds of 0 and 1, and so in
every branch.
"""

import numpy as np

from mlnparse.inference.grounding.arrays import Array, matches, spread, totals
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.relaxation import Relaxation

# A round looks at this many atoms, and adds up at most this many of the matrix's entries.
_ATOMS = 100
_WORK = 200_000
_CELLS = 300_000
# Past this many fractions, so few cuts make no difference.
_MOST_FRACTIONS = 300
# A sum's bound must be this far from a whole number, or rounding would magnify errors.
_AWAY = 0.02
# A cut must be this far from the point, and at an angle to the better ones.
_DEPTH = 0.01
_COSINE = 0.8
# A round's cuts have at most this share of the entries that the LP has, or else a few.
_SHARE = 0.3
_FEW_ENTRIES = 300


def gomory_cuts(relaxation: Relaxation, values: Array) -> Rows:
    """Rows over columns that the last solution, `values`, breaks."""
    rows, distances = relaxation.rows, np.abs(values - 0.5)
    columns = ((distances < 0.5 - _AWAY) & relaxation.whole).nonzero()[0]
    most = min(_ATOMS, _CELLS // max(len(values), len(rows)))
    if len(columns) > _MOST_FRACTIONS:
        return Rows.stack([])
    # Atoms at 1/2 are often neighbours with one cut between them, so those tried are spread out.
    columns = columns[:: 1 + len(columns) // (most + 1)][:most]
    if not len(multipliers := relaxation.multipliers(columns)):
        return Rows.stack([])
    multipliers[np.abs(multipliers) < 1e-9] = 0
    work = (multipliers != 0) @ np.bincount(rows.rows, minlength=len(rows)).astype(float)
    order = work.argsort(kind="stable")
    check_deadline()
    matrix, bounds = _rounded(rows, multipliers[order[work[order].cumsum() <= _WORK]], relaxation, values)
    chosen = _deepest(matrix, matrix @ values - bounds, max(_FEW_ENTRIES, _SHARE * len(rows.rows)))
    owners, columns = matrix[chosen].nonzero()
    return Rows.at_most(bounds[chosen], (owners, columns, matrix[chosen[owners], columns]))


def _sums(rows: Rows, multipliers: Array, width: int) -> Array:
    """`multipliers` times the matrix."""
    cuts, used = multipliers.nonzero()
    sources, entries = spread(*matches(rows.rows, used))
    cells = cuts[sources] * width + rows.variables[entries]
    products = multipliers[cuts, used][sources] * rows.coefficients[entries]
    return totals(cells, products, len(multipliers) * width).reshape(-1, width)


def _rounded(rows: Rows, multipliers: Array, relaxation: Relaxation, values: Array) -> tuple[Array, Array]:
    """The mixed-integer rounding of each sum of rows, as (cut, column) and the upper bounds."""
    activity, whole = rows.activity(values), relaxation.whole
    # With its slack, a row is an equation: activity + sign * slack = side.
    signs = np.where(rows.upper - activity <= activity - rows.lower, 1.0, -1.0)
    sides = np.where(signs > 0, rows.upper, rows.lower)
    uneven = (rows.coefficients != np.rint(rows.coefficients)) | ~whole[rows.variables]
    whole_slacks = (totals(rows.rows, uneven, len(rows)) == 0) & (sides == np.rint(sides))
    # A column near 1 is replaced by 1 less itself.
    ones, free = values > 0.5, relaxation.ever_free
    flips = np.where(ones, -1.0, 1.0) * free
    sums = _sums(rows, multipliers, len(values))
    bounds = multipliers @ sides - sums @ ones
    kept = (np.abs(bounds - np.rint(bounds)) > _AWAY) & (np.abs(multipliers).max(1, initial=0) < 1e4)
    sums, bounds, multipliers = sums[kept], bounds[kept], multipliers[kept]
    remainders = bounds - np.floor(bounds)
    matrix = _round_down(sums * flips, remainders, whole) * flips
    slacks = _round_down(multipliers * signs, remainders, whole_slacks) * signs * (rows.lower < rows.upper)
    bounds = np.floor(bounds) + matrix @ ones - slacks @ sides
    less = _sums(rows, slacks, len(values))
    bounds += less @ (ones & ~free)
    matrix -= less * free
    return _cleaned(matrix, bounds)


def _round_down(coefficients: Array, remainders: Array, whole: Array) -> Array:
    """By (cut, variable). `remainders` are the fractional parts of the cuts' bounds."""
    cuts, variables = coefficients.nonzero()
    own, remainders, rounded = coefficients[cuts, variables], remainders[cuts], np.zeros(coefficients.shape)
    floors = np.floor(own + 1e-11)
    rounded[cuts, variables] = np.where(
        whole[variables],
        floors + np.maximum(own - floors - remainders - 1e-11, 0) / (1 - remainders),
        np.minimum(own, 0) / (1 - remainders),
    )
    return rounded


def _cleaned(matrix: Array, bounds: Array) -> tuple[Array, Array]:
    """Without the tiny coefficients that upset a solver. The bounds give way to make up for them."""
    cuts, columns = matrix.nonzero()
    own, largest = matrix[cuts, columns], np.abs(matrix).max(1, initial=1e-3)
    cleaned = np.where(np.abs(own - np.rint(own)) < 1e-4 * largest[cuts].clip(max=1), np.rint(own), own)
    matrix[cuts, columns] = cleaned
    bounds = bounds + totals(cuts, np.maximum(cleaned - own, 0), len(bounds))
    return matrix, np.where(np.abs(bounds - np.rint(bounds)) < 1e-9, np.rint(bounds), bounds)


def _deepest(matrix: Array, excess: Array, entries: float) -> Array:
    """The cuts that are deepest for their length, no two alike, with about so many entries in all."""
    matrix = matrix[:, matrix.any(0)]
    norms, lengths = np.sqrt((matrix * matrix).sum(1)) + 1e-9, np.count_nonzero(matrix, 1)
    depths, alike = excess / norms, matrix @ matrix.T > _COSINE * norms * norms[:, None]
    wanted, chosen = (depths > _DEPTH) & (excess > 1e-4), []
    for cut in np.argsort(-depths / np.sqrt(1 + lengths), kind="stable").tolist():
        if wanted[cut] and lengths[cut] <= entries:
            chosen.append(cut)
            entries -= lengths[cut]
            wanted &= ~alike[cut]
    return np.array(chosen, np.intp)
