"""Cycles in a graph whose edges may be fractional: strong components (Tarjan 1972), then shortest paths.

Three edges at 0.8 fall short of 1 by 0.6 in all. That is less than 1, so their cycle breaks the row that
allows at most two of them.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import Array

Graph = dict[int, dict[int, float]]

_SLACK = 1e-6


def graph_of(values: Array, size: int, keys: Array | None = None) -> Graph:
    """The edges with a value above 0 in a flat `size` x `size` array, or in one of these keys alone."""
    places = (values > _SLACK).nonzero()[0]
    keys = places if keys is None else keys[places]
    graph: Graph = {}
    for key, value in zip(keys.tolist(), values[places].tolist(), strict=True):
        graph.setdefault(key // size, {})[key % size] = value
    return graph


def has_cycle(values: Array, size: int) -> bool:
    return bool(strong_components(graph_of(values, size)))


def strong_components(graph: Graph) -> list[list[int]]:
    """The strongly connected components that hold a cycle (Tarjan, without recursion)."""
    found, stack, done = [], [], len(graph)
    low: dict[int, int] = {}
    for root in graph:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(graph[root]))]
        while path:
            node, place, targets = path[-1]
            for target in targets:
                if target in low:
                    low[node] = min(low[node], low[target])
                elif target in graph:
                    low[target] = len(stack)
                    path.append((target, len(stack), iter(graph[target])))
                    stack.append(target)
                    break
            else:
                path.pop()
                if low[node] < place:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                    continue
                members = stack[place:]
                del stack[place:]
                low.update(dict.fromkeys(members, done))
                if len(members) > 1 or node in graph[node]:
                    found.append(members)
    return found


def short_cycles(graph: Graph, members: list[int], budget: float = 1.0) -> Iterator[list[int]]:
    """Cycles within a component whose edges fall short of 1 by less than `budget` in all, as nodes."""
    inside, covered = set(members), set[int]()
    for start in members:
        if start in covered and len(members) > 30:
            continue
        # A shortest path back to the start, by Dijkstra; ties go to fewer edges.
        parents: dict[int, int] = {}
        heap = [(1 - value, 1, target, start) for target, value in graph[start].items() if target in inside]
        heapq.heapify(heap)
        while heap and start not in parents:
            length, steps, node, parent = heapq.heappop(heap)
            if length > budget - _SLACK:
                break
            if node not in parents:
                parents[node] = parent
                for target, value in graph[node].items():
                    if target in inside and target not in parents:
                        heapq.heappush(heap, (length + max(0, 1 - value), steps + 1, target, node))
        if start in parents:
            cycle = [start]
            while parents[cycle[-1]] != start:
                cycle.append(parents[cycle[-1]])
            if not covered.issuperset(cycle):
                covered.update(cycle)
                yield cycle[::-1]


def cycle_keys(cycle: list[int], size: int) -> Array:
    """The keys of a cycle's edges."""
    return np.array([node * size + after for node, after in zip(cycle, cycle[1:] + cycle[:1], strict=True)])
