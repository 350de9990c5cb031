"""The assignment problem, by SciPy's shortest augmenting paths (Crouse 2016).

Each row takes one column or none, and each column has room for some rows. With gains [[3, 2], [3, 0]] and
room for one, row 0 gives way and takes column 1. A column with room for two stands in the matrix twice.
"""

import numpy as np

from mlnparse.inference.grounding.arrays import Array, spread

# Importing SciPy's optimisers takes as long as a thousand LPs this small.
_FEWEST_CELLS = 200
_MOST_CELLS = 30_000_000


def best_columns(gains: Array, required: Array, lower: Array, upper: Array) -> Array | None:
    """Each row's column, or -1. None if no assignment is found, or the LP suits its size better.

    `required` marks the rows that must take one. A column takes from `lower` to `upper` rows.
    """
    size = len(gains)
    room = upper.clip(0, size).astype(np.intp)
    if not _FEWEST_CELLS <= size * int(room.sum()) <= _MOST_CELLS or (lower > upper).any():
        return None
    from scipy.optimize import linear_sum_assignment

    columns, copies = spread(np.zeros_like(room), room)
    needed = copies < lower[columns]
    matrix = gains if (room == 1).all() else gains[:, columns]
    complete = required.all() and (not needed.any() or size == len(columns))
    if not complete:
        if required.any() or needed.any():
            # A bonus above any sum of gains makes every needed row and column come first.
            bonus = 2 * size * np.abs(matrix[np.isfinite(matrix)]).max(initial=0) + 1
            if bonus > 1e8:
                return None
            matrix = matrix + bonus * (required[:, None] + needed.astype(float))
        # A pair that earns nothing stands for no pair.
        matrix = np.maximum(matrix, 0)
    try:
        rows, places = linear_sum_assignment(matrix, maximize=True)
    except ValueError:
        return None
    kept = slice(None) if complete else matrix[rows, places] > 0
    chosen = np.full(size, -1)
    chosen[rows[kept]] = columns[places[kept]]
    return chosen
