from mlnparse.report.forest import Forest
from mlnparse.report.graph import LAST_COLUMN, columns, pieces


def layout(document):
    rows = {unit: unit for unit in range(len(document.units))}
    placed = columns(Forest.of(document), rows)
    return placed, pieces(document.edges, rows, placed)


def test_dependents_stand_to_the_right_and_equals_in_line(essay):
    assert layout(essay)[0] == [0, 1, 2, 1, 0]


def test_every_line_is_unbroken_and_no_trunk_runs_through_a_node(tangles):
    for document in tangles:
        placed, drawn = layout(document)
        for edge in document.edges:
            trunk = placed[edge.target]
            assert any(piece.edge is edge and "turn" in piece.shape for piece in drawn[edge.source])
            assert any(piece.left == trunk and "tip" in piece.shape for piece in drawn[edge.target])
            for row in range(min(edge.source, edge.target) + 1, max(edge.source, edge.target)):
                assert any(
                    p.left == trunk and ("through" in p.shape or "joint" in p.shape) for p in drawn[row]
                )
                assert edge.label == "multinuclear" or placed[row] != trunk


def test_the_most_nested_graph_takes_linear_space(document):
    nested = document(["One."] * 1000, [(999 - n, n, "causal") for n in range(500)])
    placed, drawn = layout(nested)
    assert max(placed) == LAST_COLUMN
    assert max(map(len, drawn.values())) <= LAST_COLUMN + 3
