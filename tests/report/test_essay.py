"""An essay with elements, in every view and format."""

from dataclasses import replace

import pytest

from mlnparse import read_documents
from mlnparse.formats import brat, dot, rsd
from mlnparse.formats.rows import to_row
from mlnparse.report import html, terminal
from mlnparse.text.document import Feedback

ELEMENTS = ("thesis", "reason", "evidence", "evidence", "conclusion")


@pytest.fixture(scope="module")
def outlined(essay):
    units = tuple(
        replace(unit, element=element, confidence=0.8)
        for unit, element in zip(essay.units, ELEMENTS, strict=True)
    )
    feedback = (Feedback("no_evidence", (1,), "Add an example."), Feedback("lowered", (), "Lost on order."))
    return replace(essay, units=units, structure="both", feedback=feedback, meta={"question": "Close it?"})


def test_the_terminal_opens_on_the_outline(outlined):
    view = terminal.render(outlined)
    assert "2   [reason] Students need it.\n3     [evidence] My friend works on the stairs.\n" in view
    assert "+ sentence 4" in view
    assert "Close it?" in view
    assert "causal" not in view
    assert (
        view.index("Add an example.") < view.index("Details for the teacher") < view.index("Lost on order.")
    )


def test_the_tree_has_every_sentence_with_its_element_and_link(outlined):
    view = terminal.render(outlined, tree=True)
    assert "[reason 80%, causal 91%] Students need it." in view
    assert all(outlined.quote(unit) in view for unit in outlined.units)
    assert "cut off" not in view


def test_the_page_folds_the_graph_and_the_teachers_details(outlined):
    first, graph, details = html.render_section(outlined).split("<details")
    assert all(outlined.quote(unit) in first for unit in outlined.units)
    assert "mlp-graph" in graph
    assert "Lost on order." not in first + graph
    assert "Lost on order." in details
    assert "one_root" in details


def test_an_essay_without_elements_opens_on_its_graph(essay):
    assert "causal 91%" in terminal.render(essay)
    assert "mlp-graph" in html.render_section(essay).split("<details")[0]


def test_an_essay_without_a_thesis_says_so(outlined):
    none = replace(outlined, thesis=None, structure="none", score=None)
    assert "No sentence was found that states a thesis." in html.render_section(none)
    assert "no thesis" in terminal.render(none)


def test_a_row_keeps_the_writers_remarks_apart_from_the_teachers(outlined):
    row = to_row(outlined)
    assert row["outline"] == "1 thesis; 2 reason; 3-4 evidence; 5 conclusion"
    assert (row["feedback"], row["score_details"]) == ("Add an example.", "Lost on order.")
    assert to_row(replace(outlined, score=None))["feedback"] == "Add an example."


def test_graph_formats_carry_the_elements(outlined, tmp_path):
    assert "[conclusion]" in dot.render(outlined)
    assert "element=conclusion" in rsd.render(outlined)
    (tmp_path / "a.txt").write_text(outlined.text, "utf-8", newline="")
    (tmp_path / "a.ann").write_text(brat.render(outlined), "utf-8")
    (read,) = read_documents(tmp_path / "a.ann")
    assert tuple(unit.element for unit in read.units) == ELEMENTS
