"""A graph laid out beside a text that has one unit a row: heads to the left, dependents to the right.

Each head owns a stretch of its column, its trunk, which its dependents join. Every row draws its own pieces
of the lines, so that they follow the text at any width and survive a page break.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mlnparse.report.forest import Forest
from mlnparse.text.document import Edge

# Deeper units share this column, which bounds both the margin and the pieces in a row.
LAST_COLUMN = 20


class Piece(NamedTuple):
    """What one row draws of an edge, between the columns `left` and `right`.

    `shape` is words that graph.css knows. First the part of the row: "above" or "below" its node, or
    "through". Then "turn" at the dependent, "tip" at the head, or "joint" where the line leaves a nearer
    dependent's. Then "back" if the head is on the right, or "bracket" if both ends share a column.
    """

    edge: Edge
    shape: str
    left: int
    right: int


def columns(forest: Forest, rows: Mapping[int, int]) -> list[int]:
    """The column of each unit: right of its head, or beside its equal, and on no other unit's trunk."""
    count = len(forest.stem)
    reach = [[rows[unit]] for unit in range(count)]
    for unit in range(count):
        for edge in forest.edges(unit):
            if not (edge is forest.stem[unit] and _is_equal(edge)):
                reach[edge.target].append(rows[unit])
    placed = [0] * count
    taken = [0] * LAST_COLUMN  # a bit for each row
    for unit in forest.descend(forest.roots):
        trunk = (2 << max(reach[unit])) - (1 << min(reach[unit]))
        stem = forest.stem[unit]
        first = placed[stem.target] + (not _is_equal(stem)) if stem else 0
        placed[unit] = next((c for c in range(first, LAST_COLUMN) if not taken[c] & trunk), LAST_COLUMN)
        if placed[unit] < LAST_COLUMN:
            taken[placed[unit]] |= trunk
    return placed


def pieces(edges: tuple[Edge, ...], rows: Mapping[int, int], placed: list[int]) -> dict[int, list[Piece]]:
    """The pieces in each row. Lines that share a trunk take a stretch each, so none hides another's style."""
    drawn: dict[int, list[Piece]] = defaultdict(list)
    joints: dict[tuple[int, str, bool], int] = {}
    crossed: set[tuple[int, int, str]] = set()
    for edge in sorted(edges, key=lambda edge: abs(rows[edge.source] - rows[edge.target])):
        row, head_row = rows[edge.source], rows[edge.target]
        column, trunk = placed[edge.source], placed[edge.target]
        toward, away = ("above", "below") if head_row < row else ("below", "above")
        bracket = " bracket" if column == trunk else ""
        turn = f"{toward} turn{' back' if column < trunk else bracket}"
        drawn[row].append(Piece(edge, turn, min(column, trunk), max(column, trunk)))
        # A line between equals has no arrow at its tip, so one that needs an arrow cannot join it.
        shared = (edge.target, toward + bracket, _is_equal(edge))
        start, joints[shared] = joints.get(shared, head_row), row
        drawn[start].append(
            Piece(edge, f"{away} {'tip' if start == head_row else 'joint'}{bracket}", trunk, trunk)
        )
        for between in range(min(start, row) + 1, max(start, row)):
            if (between, trunk, bracket) not in crossed:
                crossed.add((between, trunk, bracket))
                drawn[between].append(Piece(edge, f"through{bracket}", trunk, trunk))
    return drawn


def _is_equal(edge: Edge) -> bool:
    return edge.label == "multinuclear"
