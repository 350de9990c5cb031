import pytest

from mlnparse import Document, InputError
from mlnparse.formats import read_documents, rsd
from mlnparse.text.document import Edge, Unit
from tests.essays import CASES_FOLDER

EDGES = (
    Edge(1, 0, "causal"),
    Edge(2, 1, "multinuclear"),
    Edge(3, 2, "multinuclear"),
    Edge(4, 0, "additional"),
)
TEXT = "We stay in, since it's cold.\nIt rains. It snows. It hails. We read."
ROWS = [
    ("We stay in ,", "sid=1|para=para", 0, "ROOT"),
    ("since it 's cold .", "sid=1", 1, "causal-cause_r"),
    ("It rains .", "sid=2|para=para", 2, "explanation-evidence_r"),
    ("It snows .", "sid=3", 3, "joint-list_m"),
    ("It hails .", "sid=4", 3, "joint-list_m"),
    ("We read .", "sid=5", 1, "elaboration-additional_r"),
]
TREE = """<rst><header><relations><rel name="list" type="multinuc"/><rel name="cause" type="rst"/></relations>
</header><body>
<segment id="1" parent="8" relname="span">We stay in,</segment>
<segment id="2" parent="1" relname="cause">since it's cold.</segment>
<segment id="3" parent="7" relname="list">
It rains.</segment>
<segment id="4" parent="7" relname="list">It snows.</segment>
<segment id="5" parent="7" relname="list">It hails.</segment>
<segment id="6" parent="8" relname="elaboration">We read.</segment>
<group id="7" type="multinuc" parent="2" relname="evidence"/><group id="8" type="span"/>
</body></rst>"""


def lines(rows):
    return "".join(
        f"{number}\t{text}\t0\t_\t_\t{features}\t{head}\t{relation}\t_\t_\n"
        for number, (text, features, head, relation) in enumerate(rows, 1)
    )


def read(path, text):
    path.write_text(text, "utf-8")
    (document,) = read_documents(path)
    return document


@pytest.mark.parametrize(("name", "source"), [("a.rsd", lines(ROWS)), ("a.rs3", TREE), ("a.rs4", TREE)])
def test_clauses_are_lifted_to_sentences(tmp_path, name, source):
    document = read(tmp_path / name, source)
    assert (document.text, document.edges) == (TEXT, EDGES)
    assert [unit.paragraph for unit in document.units] == [0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("a.rsd", lines([("A .", "_", 2, "x_r"), ("B .", "_", 1, "x_r")]), "circle"),
        ("a.rsd", lines([("A .", "_", 9, "x_r")]), r"a.rsd:1: the head '9'"),
        ("a.rsd", "1\tA .\t0\n", "a.rsd:1: .* 10 columns"),
        ("a.rs3", TREE.replace('parent="2"', 'parent="99"'), "parent 99"),
        ("a.rs3", TREE[:-9], "well-formed"),
    ],
)
def test_mistakes_are_named(tmp_path, name, source, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, source)


def test_rsd_round_trip_with_two_heads(tmp_path):
    units = (Unit(0, 4), Unit(4, 8), Unit(9, 13, 1))
    edges = (Edge(1, 0, "multinuclear"), Edge(2, 0, "causal"), Edge(2, 1, "additional"))
    document = Document("賛成だ。反対だ。\n安いな。", 'an "odd"\nid', "ja", "discourse", units, edges)
    assert read(tmp_path / "a.rsd", rsd.render(document)) == document


def test_a_relation_declared_both_ways_may_be_a_satellites():
    (document,) = read_documents(CASES_FOLDER / "both-ways.rs3")
    assert [(e.source, e.target, e.label) for e in document.edges] == [
        (1, 0, "multinuclear"),
        (2, 0, "causal"),
    ]
