"""The maximum arborescence (Chu and Liu 1965, Edmonds 1967), by growing a path as Tarjan 1977 does.

Each node takes its best head. A cycle is contracted into one node, which may take a head from outside for
what its member there would lose. If 0 and 1 prefer each other by 5 and 4 and the root by 1 and 2, the cycle
takes the root through 1, which loses 2 where 0 would lose 4.
"""

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import check_deadline


def best_heads(scores: Array) -> Array | None:
    """Each node's head, where `scores` is (node, head) and the last head is the root. None if none exists."""
    size = len(scores)
    best = scores.argmax(1).tolist()
    # Nodes from size + 1 on are contracted cycles. Node `size` is the root.
    rows: list[Array] = [*scores, scores[0]]
    heads, members = [*best, size], [list[int]() for _ in range(size + 1)]
    inside, group = [[node] for node in range(size + 1)], list(range(size + 1))
    states = [0] * size + [2]
    """0 unseen, 1 on the path, 2 joined to the root."""
    for start in range(size):
        path, node = list[int](), group[start]
        while states[node] != 2:
            if states[node] == 1:
                check_deadline()
                cycle = path[path.index(node) :]
                del path[-len(cycle) :]
                node = len(rows)
                row = rows[cycle[0]] - rows[cycle[0]][heads[cycle[0]]]
                for member in cycle[1:]:
                    np.maximum(row, rows[member] - rows[member][heads[member]], out=row)
                inside.append([own for member in cycle for own in inside[member]])
                for own in inside[node]:
                    group[own] = node
                row[inside[node]] = -np.inf
                rows.append(row)
                heads.append(int(row.argmax()))
                members.append(cycle)
                states.append(0)
            if rows[node][heads[node]] == -np.inf:
                return None
            states[node] = 1
            path.append(node)
            node = group[heads[node]]
        for node in path:
            states[node] = 2
    for node in range(len(rows) - 1, size, -1):
        head = heads[node]
        heads[max(members[node], key=lambda member: rows[member][head] - rows[member][heads[member]])] = head
    return np.array(heads[:size])
