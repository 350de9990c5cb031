"""A graph laid out beside a text that has one unit a row: heads to the left, dependents to the right.

Each head owns a stretch of its column, its trunk, which its dependents join. Only rows and columns are
worked out here. The page's grid turns them into lines, so these follow the text at any width and in print.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mlnparse.report.forest import Forest
from mlnparse.text.document import Edge


class Line(NamedTuple):
    """One edge, between rows `top` and `bottom` and columns `left` and `right`.

    `shape` holds "down" or "up" (from the head to the dependent), and "bracket" if both share a column or
    "back" if the head is on the right. Until it is lit, a line is drawn only from `joint`, the row of the
    last dependent before it on the trunk, so that no line hides the style of another.
    """

    edge: Edge
    shape: str
    top: int
    bottom: int
    left: int
    right: int
    joint: int | None


def columns(forest: Forest, rows: Mapping[int, int]) -> list[int]:
    """The column of each unit: right of its head, or beside its equal, and on no other unit's trunk."""
    count = len(forest.stem)
    reach = [[rows[unit]] for unit in range(count)]
    for unit in range(count):
        for edge in forest.edges(unit):
            if not (edge is forest.stem[unit] and _is_equal(edge)):
                reach[edge.target].append(rows[unit])
    placed = [0] * count
    taken: dict[int, int] = defaultdict(int)  # by column, a bit for each row
    for unit in forest.descend(forest.roots):
        trunk = (2 << max(reach[unit])) - (1 << min(reach[unit]))
        stem = forest.stem[unit]
        column = placed[stem.target] + (not _is_equal(stem)) if stem else 0
        while taken[column] & trunk:
            column += 1
        taken[column] |= trunk
        placed[unit] = column
    return placed


def lines(edges: tuple[Edge, ...], rows: Mapping[int, int], placed: list[int]) -> list[Line]:
    """A line for each edge."""
    drawn = []
    joints: dict[tuple[int, bool], int] = {}
    for edge in sorted(edges, key=lambda edge: abs(rows[edge.source] - rows[edge.target])):
        row, head_row = rows[edge.source], rows[edge.target]
        column, head_column = placed[edge.source], placed[edge.target]
        shape, joint = "down" if row > head_row else "up", None
        if column == head_column:
            shape += " bracket"
        else:
            shape += " back" if column < head_column else ""
            joint = joints.get((edge.target, row > head_row))
            joints[edge.target, row > head_row] = row
        top, bottom = sorted((row, head_row))
        left, right = sorted((column, head_column))
        drawn.append(Line(edge, shape, top, bottom, left, right, joint))
    return drawn


def _is_equal(edge: Edge) -> bool:
    return edge.label == "multinuclear"
