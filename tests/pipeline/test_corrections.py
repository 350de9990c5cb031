"""A person's corrections: in records, as hard facts for every task, and as training data."""

import json
import pickle
import random
from dataclasses import replace
from pathlib import Path

import pytest

import mlnparse
from mlnparse import Document, InputError
from mlnparse.cli import main
from mlnparse.errors import CorrectionError
from mlnparse.pipeline.checks import labelled
from mlnparse.text.fields import ELEMENTS
from tests.essays import ENGLISH

ROOT = Path(__file__).parents[2]
TEXT = "\n".join(ENGLISH)


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("discourse-fast")


@pytest.fixture(scope="module")
def essay(parser):
    return parser(TEXT)


def heads(document, source):
    return [(edge.target, edge.label) for edge in document.edges if edge.source == source]


def test_random_corrections_hold_in_the_solution_and_survive_a_record(parser, essay):
    generator, count = random.Random(0), len(essay.units)
    for _ in range(15):
        sources = generator.sample(range(1, count), 3)
        edges = [{"source": s, "target": generator.randrange(s), "label": "causal"} for s in sources]
        edges[1]["target"], edges[2]["label"] = None, None
        unit, element = generator.randrange(count), generator.choice(ELEMENTS)
        given = essay.corrected(edges=edges, elements={unit: element}, mark=0)
        solution = parser.program().solve(parser.evidence(given))
        result = parser(given)
        assert [(e.source, e.target, e.label.title()) for e in result.edges] == solution.true("Edge")
        assert heads(result, sources[0]) == [(edges[0]["target"], "causal")]
        assert heads(result, sources[1]) == []
        assert [target for target, _ in heads(result, sources[2])] == [edges[2]["target"]]
        assert (unit, element.title()) in solution.true("Element")
        assert (result.units[unit].element, result.units[unit].confidence) == (element, 1)
        assert result.corrections.mark == 0
        assert parser(json.loads(json.dumps(result.to_dict()))) == result


def test_the_rest_is_solved_again(parser, essay):
    edge = essay.edges[0]
    turned = parser(essay.corrected(edges=[{"source": edge.target, "target": edge.source}]))
    assert (edge.source, edge.target) not in [(e.source, e.target) for e in turned.edges]
    last = len(essay.units) - 1
    moved = parser(essay.corrected(elements={0: "introduction", last: "thesis"}, labels={3: "opinion"}))
    assert moved.thesis == last
    assert (essay.units[3].label, moved.units[3].label) == ("narrative", "opinion")


def test_the_score_follows_but_does_not_pay_for_mere_agreement(parser):
    essay = parser((ROOT / "examples/essay.en.txt").read_text())
    sure = [
        {"source": e.source, "target": e.target, "label": e.label} for e in essay.edges if e.confidence > 0.5
    ]
    agreed = parser(essay.corrected(edges=sure, mark=1))
    assert agreed.score.value == pytest.approx(essay.score.value, abs=0.1)
    loose = parser(essay.corrected(edges=[{"source": u, "target": None} for u in range(len(essay.units))]))
    assert loose.score.value != essay.score.value


def test_the_advice_follows(parser, essay):
    elements = dict.fromkeys(range(1, len(essay.units)), "reason") | {0: "thesis"}
    assert "no_evidence" not in [remark.kind for remark in essay.feedback]
    assert "no_evidence" in [remark.kind for remark in parser(essay.corrected(elements=elements)).feedback]


@pytest.mark.parametrize("rules", [None, ROOT / "rules/argument-weighted.mln"])
def test_argument(rules):
    parser = mlnparse.load("argument-fast", rules=rules)
    essay = parser((ROOT / "examples/essay.en.txt").read_text())
    edge = essay.edges[0]
    result = parser(
        essay.corrected(
            edges=[{"source": edge.target, "target": edge.source, "label": "attack"}],
            labels={edge.source: "Claim", edge.target: "Premise"},
            stances={edge.source: "against"},
        )
    )
    assert heads(result, edge.target) == [(edge.source, "attack")]
    assert heads(result, edge.source) == []
    assert (result.units[edge.source].label, result.units[edge.source].stance) == ("Claim", "against")
    with pytest.raises(CorrectionError, match="the label Premise and the stance for for unit 0"):
        parser(essay.corrected(labels={0: "Premise"}, stances={0: "for"}))


@pytest.mark.parametrize(("task", "example"), [("roles", "judgment.en.txt"), ("reasons", "post.en.txt")])
def test_sequences(task, example):
    parser = mlnparse.load(f"{task}-fast")
    before = parser((ROOT / "examples" / example).read_text())
    for label in parser.pipeline("en").labels.units[:4]:
        given = before.corrected(labels={1: label})
        assert parser(given).units[1].label == label
        solution = parser.program("en").solve(parser.evidence(given))
        assert (
            (1, label) in solution.true("Role")
            if task == "roles"
            else ((1,) in solution.true("Reason")) == (label == "reason")
        )
    with pytest.raises(InputError, match="draws no edges"):
        parser(before.corrected(edges=[{"source": 1, "target": 0}]))


def test_a_conflict_names_the_corrections_and_the_rule(parser, essay):
    edges = [{"source": s, "target": t, "label": "causal"} for s, t in ((2, 3), (3, 2), (5, 0))]
    with pytest.raises(CorrectionError) as caught:
        parser(essay.corrected(edges=edges))
    error = pickle.loads(pickle.dumps(caught.value))
    assert "unit 2 to 3 and the causal edge from unit 3 to 2, against the hard rule no_cycles" in str(error)
    assert (error.units, error.rules) == ((2, 3), ("no_cycles",))


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        (
            {"edges": [{"source": 1, "target": None}, {"source": 1, "target": 0}]},
            "no head for unit 1 and the",
        ),
        ({"edges": [{"source": 1, "target": 2, "label": "multinuclear"}]}, "equals_look_back"),
        ({"edges": [{"source": 1, "target": 1}]}, "to itself"),
        ({"edges": [{"source": 1}]}, "target is missing"),
        ({"edges": [{"source": 1, "target": 0, "kind": "causal"}]}, "has the key 'kind'"),
        ({"edges": [{"source": 1, "target": -1}]}, "names unit -1"),
        ({"edges": [{"source": 1, "target": 0, "label": "casual"}]}, "did you mean causal"),
        ({"edge": []}, "has the key 'edge'"),
        ({"elements": {"two": "thesis"}}, "a unit's number"),
        ({"elements": {"99": "thesis"}}, "names unit 99"),
        ({"elements": {"1": "Thesis"}}, "did you mean thesis"),
        ({"stances": {"1": "for"}}, "this model has none"),
        ({"splits": [9], "joins": [9]}, "both split and join"),
        ({"splits": [9999]}, "in none of the units"),
        ({"joins": [0]}, "not between two units"),
        ({"mark": "A"}, "should be a number"),
        ([{"source": 1}], "should be an object"),
    ],
)
def test_faulty_corrections(parser, corrections, message):
    with pytest.raises(mlnparse.MlnparseError, match=message):
        parser({"text": TEXT, "corrections": corrections})


def test_a_note_called_corrections_is_the_users_own():
    assert Document.from_dict({"text": "A.", "corrections": "none yet"}).meta == {"corrections": "none yet"}


def test_boundaries_carry_the_other_corrections_along(parser, essay):
    cut = TEXT.index(" because he had")
    given = essay.corrected(splits=[cut], elements={6: "evidence"}, edges=[{"source": 6, "target": 2}])
    result = parser(given)
    assert result.quote(result.units[3]) == "My brother was hit by a car last year,"
    assert result.quote(result.units[4]).startswith("because he had")
    assert result.corrections.elements == {7: "evidence"}
    assert [target for target, _ in heads(result, 7)] == [2]
    assert parser(result) == result == parser(replace(result, units=(), edges=()))
    joined = parser(result.corrected(joins=[result.units[1].start]))
    assert joined.quote(joined.units[0]) == ENGLISH[0]
    assert joined.corrections.elements == {6: "evidence"}
    assert parser(joined) == joined
    with pytest.raises(CorrectionError, match="join unit 1"):
        parser(essay.corrected(joins=[essay.units[1].start], elements={0: "thesis", 1: "other"}))


def test_remarks_are_dismissed_reworded_and_added(parser):
    essay = parser({"text": "\n".join(ENGLISH[:3]), "question": "Is homework useful for young pupils?"})
    first, second, *rest = essay.feedback
    remarks = [
        {"kind": first.kind, "units": first.units, "message": None},
        {"kind": second.kind, "units": second.units, "message": "Say why."},
        {"kind": "comment", "message": "Well done."},
    ]
    messages = [remark.message for remark in parser(essay.corrected(remarks=remarks)).feedback]
    assert messages == ["Say why.", *(remark.message for remark in rest), "Well done."]


def test_corrected_records_are_labels_and_give_an_evaluation_no_answers(parser, essay):
    target = next(unit for unit in range(3) if unit not in dict(heads(essay, 5)))
    edges = [{"source": 5, "target": target, "label": "causal"}]
    typed = essay.corrected(edges=edges, elements={4: "counter"}, mark=3.5)
    gold = labelled(typed, parser.model.task)
    assert (heads(gold, 5), gold.units[4].element) == ([(target, "causal")], "counter")
    assert gold.scores == {"mark": 3.5}
    assert mlnparse.evaluate(parser, [essay]).measures()["both F1"] == 1
    assert mlnparse.evaluate(parser, [typed]).measures()["both F1"] < 1


def test_parse_keeps_corrections(tmp_path, capsys):
    corrections = {"edges": [{"source": 6, "target": 1, "label": "causal"}], "mark": 3.5}
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT, "corrections": corrections}))
    assert main(["parse", str(path), "--model", "discourse-fast", "-f", "json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["corrections"] == corrections
    assert corrections["edges"][0] | {"confidence": 1} in record["edges"]
    assert record["score"]["value"] != 3.5


def test_resuming_notices_new_corrections_and_a_table_shows_the_mark(tmp_path, capsys):
    path, output = tmp_path / "a.jsonl", tmp_path / "a.csv"
    command = ["parse", str(path), "--model", "discourse-fast", "-o", str(output), "--resume"]
    path.write_text(json.dumps({"text": TEXT, "corrections": {"mark": 3.5}}))
    assert main(command) == main(command) == 0
    assert next(mlnparse.read_documents(output)).meta["own_mark"] in (3.5, "3.5")
    path.write_text(json.dumps({"text": TEXT, "corrections": {"mark": 4}}))
    assert main(command) == 2
    assert "cannot resume" in capsys.readouterr().err


def test_marks_among_corrections_calibrate(parser):
    essays = list(mlnparse.read_documents(ROOT / "data/ja-essays/pupil-like.jsonl"))[:10]
    records = [{"text": essay.text, "corrections": {"mark": 10 * mark}} for mark, essay in enumerate(essays)]
    assert mlnparse.calibrate(parser, records).reports["ja"].consensus.tolist() == list(range(0, 100, 10))
