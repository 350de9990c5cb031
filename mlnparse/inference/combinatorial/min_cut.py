"""The best truth values under pairwise terms that favour agreement, by a minimum cut.

The construction is that of Kolmogorov and Zabih 2004: the true atoms are those on the source's side. An atom
that earns 3 has an arc of 3 from the source, and a cost of 2 for "a but not b" is an arc of 2 from a to b.
SciPy's maximum flow takes 32-bit integers, so real capacities are met by scaling: each phase pushes a flow
rounded down to its unit, and the next goes on from what is left, in a finer unit.
"""

import numpy as np

from mlnparse.inference.grounding.arrays import Array, totals
from mlnparse.inference.grounding.deadline import check_deadline

_LARGEST = 2**29
_PRECISION = 1e-7
_PHASES = 6


def best_cut(gains: Array, ends: Array, tables: Array) -> Array | None:
    """Each atom's truth, or None if that is not proven best.

    `gains` is (atom, truth), `ends` is (2, edge) and `tables` is (edge, truth, truth).
    """
    arcs = _arcs(gains, ends, tables)
    if arcs is None:
        return None
    from scipy.sparse import csgraph, csr_array

    size, (tails, heads, capacities) = len(gains) + 2, arcs
    left = csr_array((capacities, (tails, heads)), (size, size))
    bound = float(capacities[np.isfinite(capacities)].sum()) + _PRECISION
    for _ in range(_PHASES):
        check_deadline()
        unit, whole = bound / _LARGEST, left.copy()
        whole.data = (left.data / unit).clip(0, 2 * _LARGEST - 1).astype(np.int32)
        whole.indices, whole.indptr = whole.indices.astype(np.int32), whole.indptr.astype(np.int32)
        flow = csgraph.maximum_flow(whole, size - 2, size - 1).flow
        left, truth = left - flow * unit, np.zeros(size, bool)
        truth[csgraph.breadth_first_order((whole - flow) > 0, size - 2, return_predecessors=False)] = True
        arcs_left = left.tocoo()
        # No cut is smaller than the flow, and this one exceeds it by what its arcs have left.
        bound = float(arcs_left.data[truth[arcs_left.row] & ~truth[arcs_left.col]].sum())
        if bound < _PRECISION:
            return truth[:-2]
        if not np.isfinite(bound):
            break
    return None


def _arcs(gains: Array, ends: Array, tables: Array) -> tuple[Array, Array, Array] | None:
    """Tails, heads and capacities, with the source and the sink after the atoms. None unless submodular."""
    neither, both = tables[:, 0, 0], tables[:, 1, 1]
    if not (np.isfinite(neither).all() and np.isfinite(both).all()) or np.isinf(gains).all(1).any():
        return None
    # What "first only" and "second only" lose, once the first atom is given what agreement on true earns.
    forward, backward = both - tables[:, 1, 0], neither - tables[:, 0, 1]
    if (forward + backward < 0).any():
        return None
    shifts = np.minimum(forward, 0) - np.minimum(backward, 0)
    size = len(gains)
    own = gains[:, 1] - gains[:, 0] + totals(ends[0], both - neither - shifts, size)
    own += totals(ends[1], shifts, size)
    atoms = np.arange(size)
    tails = np.concatenate((ends[0], ends[1], np.where(own > 0, size, atoms)))
    heads = np.concatenate((ends[1], ends[0], np.where(own > 0, atoms, size + 1)))
    capacities = np.concatenate((forward - shifts, backward + shifts, np.abs(own)))
    kept = capacities > 0
    return tails[kept], heads[kept], capacities[kept]
