import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import mlnparse
from mlnparse import Document, InputError
from mlnparse.errors import ModelError, RuleError
from mlnparse.formats import brat, read_documents
from mlnparse.pipeline.evaluation import Evaluation, evaluate
from mlnparse.pipeline.training import train
from mlnparse.scorers.features import Bags, Features, Shape, Targets
from mlnparse.tasks.argument import TASK
from mlnparse.tasks.argument.components import components_of, context_words
from mlnparse.tasks.argument.evidence import claim_score_rises
from mlnparse.tasks.argument.layout import layout_of
from mlnparse.tasks.argument.lstm import Component
from mlnparse.text.document import Edge, Unit

RULES = """Label(unit, label!)
Edge(unit, unit, kind)
Link(i, j) := EXIST k Edge(i, j, k)
COUNT(j, k: Edge(i, j, k)) <= 1.
Link(i, j) => Label(j, Verdict).
"""


def review(seed):
    """A text in a scheme of its own, whose links cross paragraphs."""
    generator, text, units = random.Random(seed), "", []
    parts = [("I say that ", "verdict"), ("For example, ", "長所"), ("However, ", "flaw")]
    generator.shuffle(parts)
    for paragraph, (marker, label) in enumerate(parts):
        clause = "the {} is {}".format(
            *generator.sample(["tea", "cake", "room", "bread", "view", "soup", "cold", "sweet", "dear"], 2)
        )
        units.append(Unit(len(text + marker), len(text + marker + clause), paragraph, label))
        text += f"{marker}{clause}.\n"
    place = {unit.label: number for number, unit in enumerate(units)}
    edges = (
        Edge(place["長所"], place["verdict"], "praises"),
        Edge(place["flaw"], place["verdict"], "tempers"),
    )
    return Document(text, language="en", units=tuple(units), edges=edges)


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "reviews.mln").write_text(RULES)
    return tmp_path / "reviews.mln"


@pytest.mark.parametrize("scorer", ["logistic", "lstm"])
def test_another_scheme_is_learned_from_a_brat_folder_and_a_rule_file(tmp_path, rules, scorer):
    (folder := tmp_path / "brat").mkdir()
    for seed in range(40):
        (folder / f"{seed}.txt").write_text(review(seed).text, "utf-8")
        (folder / f"{seed}.ann").write_text(brat.render(review(seed)), "utf-8")
    for name in ("one", "two"):
        settings = {"folds": 2, "states": 8, "epochs": 2}
        train("argument", read_documents(folder), scorer=scorer, rules=rules, settings=settings).model.save(
            tmp_path / name
        )
    for path in (tmp_path / "one").iterdir():
        assert path.read_bytes() == (tmp_path / "two" / path.name).read_bytes()
    measures = evaluate(mlnparse.load(tmp_path / "one"), map(review, range(40, 50)), raw=True).measures()
    assert measures["component F1"] == measures["relation F1"] == 1


def test_a_model_trained_on_one_language_says_so_of_the_other(tmp_path, rules):
    folder, japanese = tmp_path / "model", "お茶は甘いと思う。\n例えば、パンは安い。"
    train("argument", map(review, range(12)), rules=rules, settings={"folds": 2}).model.save(folder)
    parser = mlnparse.load(folder)
    assert len(parser(review(40).text).units) == 3
    with pytest.raises(ModelError, match="trained for en, but the text is in ja"):
        parser(japanese)
    assert parser(Document(japanese, units=(Unit(0, 5, 0), Unit(14, 19, 1)))).units[0].label

    description = json.loads((folder / "model.json").read_text())
    del description["pipelines"]["any"]["languages"]
    (folder / "model.json").write_text(json.dumps(description))
    assert mlnparse.load(folder)(japanese).language == "ja"


def test_what_cannot_be_learned_is_refused_with_the_remedy(rules):
    reviews = [review(seed) for seed in range(4)]
    with pytest.raises(RuleError, match=r"Verdict.*--rules"):
        train("argument", reviews)
    with pytest.raises(InputError, match="reach=3"):
        train("argument", reviews, rules=rules, settings={"reach": 0})
    with pytest.raises(InputError, match="relations"):
        train("argument", [replace(document, edges=()) for document in reviews], rules=rules)
    with pytest.raises(InputError, match="lstm, gru, bilstm"):
        train("argument", reviews, rules=rules, settings={"cell": "cnn"})


@pytest.mark.parametrize(
    ("context", "words"),
    [
        ("S", "dd ee"),
        ("Pf1", "bb . so dd ee"),
        ("PfAll", "aa . bb . so dd ee"),
        ("Pb1", ". ff . ee dd"),
        ("Pb2", ". gg . ff . ee dd"),
        ("PbAll", ". gg . ff . ee dd"),
    ],
)
def test_the_lstm_reads_towards_the_component_within_its_paragraph(context, words):
    document = Document("Xx.\nAa. Bb. So dd ee. Ff. Gg.\nYy.", language="en", units=(Unit(15, 20, 1),))
    layout = layout_of(document)
    assert context_words(components_of(document.units, layout)[0], layout, context) == words.split()


@pytest.mark.parametrize("pooling", ["last", "mean"])
@pytest.mark.parametrize("cell", ["lstm", "gru", "bilstm"])
def test_each_cell_learns_what_only_word_order_tells(cell, pooling):
    sequences = [["a", "b"], ["b", "a"], ["c", "a", "b"], ["b", "a", "c", "c"]]
    nothing, ones = Bags.of([] for _ in sequences), np.ones(4)
    features = Features(nothing, nothing, np.zeros((4, 1)), tokens={"context": sequences})
    targets = Targets(np.array([0, 1, 0, 1]), np.zeros((0, 0)), ones, ones)
    settings = replace(TASK.settings, cell=cell, pooling=pooling, states=16, epochs=60, learning_rate=0.02)
    scores = Component.fit([features], [targets], Shape(2), settings).score(features)
    assert scores.labels.argmax(1).tolist() == [0, 1, 0, 1]


def test_claim_scores_follow_stab_and_gurevych():
    links = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 0]], bool)
    # (in - out + n - 1) / (links + n - 1) is 4/4 for the first unit and 1/4 for the others.
    assert claim_score_rises(links, np.ones((3, 3), bool))[1].tolist() == [0.75, 0, 0]


def test_a_relation_needs_both_spans_and_its_label_and_a_stance_counts_as_one():
    units = (Unit(0, 5, 0, "Claim", "for"), Unit(6, 9, 0, "Premise"), Unit(10, 15, 0, "Premise"))
    gold = Document("x" * 20, units=units, edges=(Edge(1, 0, "support"), Edge(2, 0, "support")))
    parsed = replace(
        gold, units=(*units[:2], replace(units[2], end=16)), edges=(Edge(1, 0, "attack"), gold.edges[1])
    )
    tally = TASK.tally(gold, parsed)
    assert Counter({name: tally[name, "right"] for name in ("span", "link", "relation")}) == Counter(
        span=2, link=1, relation=1
    )
    measures = Evaluation(TASK, (tally,)).measures()
    assert (measures["relation F1"], measures["component macro F1"]) == pytest.approx((1 / 3, 0.75))
