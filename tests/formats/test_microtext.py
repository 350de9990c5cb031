import pytest

from mlnparse import InputError
from mlnparse.formats import microtext
from mlnparse.text.document import Edge

GRAPH = """<?xml version='1.0' encoding='UTF-8'?>
<arggraph id="m1" topic_id="trams">
  <edu id="e1"><![CDATA[Trams cost a lot.]]></edu>
  <edu id="e2">But they last,</edu>
  <edu id="e3">and they need no fuel.</edu>
  <edu id="e4">We should build one</edu>
  <edu id="e5">while we can.</edu>
  <joint id="j1"/>
  <adu id="a1" type="opp"/><adu id="a2" type="pro"/><adu id="a3" type="pro"/><adu id="a4" type="pro"/>
  <edge id="s1" src="e1" trg="a1" type="seg"/><edge id="s2" src="e2" trg="a2" type="seg"/>
  <edge id="s3" src="e3" trg="a3" type="seg"/><edge id="s4" src="e4" trg="j1" type="seg"/>
  <edge id="s5" src="e5" trg="j1" type="seg"/><edge id="s6" src="j1" trg="a4" type="seg"/>
  <edge id="c1" src="a1" trg="a4" type="reb"/>
  <edge id="c2" src="a2" trg="c1" type="und"/>
  <edge id="c3" src="a3" trg="c2" type="add"/>
</arggraph>"""


def read(folder, graph):
    (folder / "m.xml").write_text(graph, "utf-8")
    return microtext.read(folder / "m.xml")


def test_edges_that_point_at_edges_end_at_units(tmp_path):
    document = read(tmp_path, GRAPH)
    assert [(document.quote(unit), unit.label, unit.stance) for unit in document.units] == [
        ("Trams cost a lot.", "Premise", "against"),
        ("But they last,", "Premise", "for"),
        ("and they need no fuel.", "Premise", "for"),
        ("We should build one while we can.", "Claim", "for"),
    ]
    assert document.edges == (Edge(0, 3, "attack"), Edge(1, 0, "attack"), Edge(2, 0, "attack"))
    assert (document.id, document.meta) == ("m1", {"topic": "trams"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('trg="c2"', 'trg="c3"', "edge c3"),
        ('type="reb"', 'type="odd"', "edge c1"),
        ('src="a2"', 'src="a9"', "edge c2"),
        ('src="e1"', 'src="e9"', "a1 has no text"),
        ("arggraph", "html", "not <html>"),
    ],
)
def test_a_broken_graph_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"m\.xml: .*{message}"):
        read(tmp_path, GRAPH.replace(old, new))
