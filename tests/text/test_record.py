import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlnparse import Document, InputError

RECORD = {
    "format_version": 1,
    "id": "a01",
    "language": "ja",
    "task": "discourse",
    "text": "賛成だ。\n安いからだ。",
    "units": [
        {"start": 0, "end": 4, "paragraph": 0, "label": "opinion"},
        {"start": 5, "end": 11, "paragraph": 1, "label": "narrative", "confidence": 0.5},
    ],
    "edges": [{"source": 1, "target": 0, "label": "causal", "confidence": 0.9}],
    "thesis": 0,
    "structure": "head",
    "score": {"value": 3.5, "interval": [3.0, 4.0], "fitted_on": "x", "withheld": None, "scale": [1, 5]},
    "feedback": [{"kind": "thesis", "units": [0], "message": "m"}],
    "inference": {
        "optimal": False,
        "gap": None,
        "violations": [{"rule": "r", "variables": {"i": 0}, "cost": 1}],
    },
    "scores": {"A": 4},
    "facts": {"Quoted": [[1]]},
    "meta": {"class": "3A"},
}


def test_round_trip():
    assert json.loads(json.dumps(Document.from_dict(RECORD).to_dict(), allow_nan=False)) == RECORD


def test_a_record_needs_only_text_and_keeps_its_other_keys():
    document = Document.from_dict({"text": "Yes.", "id": 7, "class": "3A", "score": 4, "language": "en-GB"})
    assert document == Document("Yes.", "7", "en", meta={"class": "3A", "score": 4})


def test_units_without_paragraphs_get_them_from_the_text():
    units = [{"start": 0, "end": 4}, {"start": 4, "end": 11}]
    assert [
        unit.paragraph for unit in Document.from_dict({"text": RECORD["text"], "units": units}).units
    ] == [0, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": None}, 'no "text"'),
        ({"text": "a\ud800"}, "half of a character"),
        ({"format_version": 2}, "upgrade"),
        ({"language": "de"}, '"ja" or "en"'),
        ({"units": [{"start": 0, "end": 99}]}, r"units\[0\] runs from 0 to 99"),
        ({"edges": [{"source": 2, "target": 0, "label": "causal"}]}, r"edges\[0\].source is 2"),
        ({"edges": [{"source": 0, "target": 0, "label": "causal"}]}, "to itself"),
        ({"scores": {"A": "good"}}, "scores.A should be a number"),
    ],
)
def test_a_mistake_names_its_field(change, message):
    with pytest.raises(InputError, match=message):
        Document.from_dict(RECORD | change)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_any_value_in_any_field_is_read_or_refused(data):
    place = record = json.loads(json.dumps(RECORD))
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not isinstance(place[key], dict | list) or data.draw(st.booleans()):
            break
        place = place[key]
    place[key] = data.draw(VALUES)
    try:
        document = Document.from_dict(record)
    except InputError:
        return
    assert Document.from_dict(document.to_dict()).units == document.units


def test_networkx_graph():
    graph = Document.from_dict(RECORD).to_networkx()
    assert list(graph.edges(data=True)) == [(1, 0, {"label": "causal", "confidence": 0.9})]
    assert graph.nodes[0]["text"] == "賛成だ。"
    assert (graph.graph["thesis"], graph.graph["score"]) == (0, 3.5)
