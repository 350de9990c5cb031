import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mlnparse
from mlnparse import InfeasibleError, InputError, LimitError, ModelError, RuleError

ROOT = Path(__file__).parents[2]
DEV = ROOT / "data" / "ja-essays" / "dev.jsonl"
ESSAYS = [json.loads(line)["text"] for line in DEV.read_bytes().splitlines()]
ENGLISH = (ROOT / "examples" / "essay.en.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("discourse-fast")


@pytest.fixture
def with_rules(tmp_path):
    def load(text, option="add_rules", **options):
        (tmp_path / "my.mln").write_text(text, "utf-8")
        return mlnparse.load("discourse-fast", **{option: tmp_path / "my.mln"}, **options)

    return load


@pytest.mark.parametrize("name", ["discourse", "discourse-fast"])
@pytest.mark.parametrize(("text", "language"), [(ESSAYS[0], "ja"), (ENGLISH, "en")], ids=["ja", "en"])
def test_an_essay_gets_a_graph_a_thesis_and_a_score(name, text, language):
    import networkx

    document = mlnparse.load(name)(text)
    assert (document.text, document.language) == (text, language)
    assert networkx.is_directed_acyclic_graph(document.to_networkx())
    assert len(document.edges) >= len(document.units) / 2
    assert document.thesis not in {edge.source for edge in document.edges if edge.label != "multinuclear"}
    assert 1 <= document.score.interval[0] <= document.score.value <= document.score.interval[1] <= 5
    assert document.inference.optimal
    assert mlnparse.Document.from_dict(json.loads(json.dumps(document.to_dict()))) == document


@pytest.mark.parametrize(("name", "floor", "count"), [("discourse", 0.55, 20), ("discourse-fast", 0.45, 50)])
def test_the_shipped_weights_still_fit_the_code(name, floor, count):
    gold = list(mlnparse.read_documents(DEV))[:count]
    assert mlnparse.evaluate(mlnparse.load(name), gold).measures()["both F1"] > floor


@pytest.mark.parametrize("text", ["はい。", "Yes", "?", "猫だ。犬だ。", "😀 😀"])
def test_a_tiny_text_is_parsed_but_not_scored(parser, text):
    document = parser(text)
    assert document.units
    assert document.score.value is None and document.score.withheld


def test_given_units_are_kept(parser):
    units = [{"start": 0, "end": 40}, {"start": 40, "end": 100}]
    assert [(u.start, u.end) for u in parser({"text": ENGLISH, "units": units}).units] == [(0, 40), (40, 100)]


def test_a_parsed_document_parses_to_itself(parser):
    document = parser(ESSAYS[1])
    assert parser(document.to_dict()) == document


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        (" \n", InputError, "empty"),
        (b"bytes", InputError, "a record is an object"),
        ({"body": "Hello."}, InputError, "text"),
        ("It is so. " * 1001, LimitError, "1,001 sentences"),
        ("a" * 400_000, LimitError, "400,000 characters"),
    ],
    ids=["empty", "bytes", "no text", "sentences", "characters"],
)
def test_bad_input_is_named(parser, item, error, message):
    with pytest.raises(error, match=message):
        parser(item)


def test_pipe_refuses_one_text(parser):
    with pytest.raises(InputError, match="many texts"):
        parser.pipe(ENGLISH)


def test_an_unknown_model_lists_the_known():
    with pytest.raises(ModelError, match="discourse-fast"):
        mlnparse.load("discorse")


def test_threads_share_a_parser(parser):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(parser, ESSAYS[:24])) == list(parser.pipe(ESSAYS[:24]))


def test_an_unedited_copy_of_the_rules_changes_nothing(parser, with_rules):
    copy = with_rules("// mine\n" + parser.program().source, "rules")
    assert list(copy.pipe(ESSAYS[:5])) == list(parser.pipe(ESSAYS[:5]))


def test_an_added_rule_holds_and_the_score_says_so(parser, with_rules):
    def forwards(documents):
        return sum(edge.target > edge.source for document in documents for edge in document.edges)

    changed = list(with_rules("back: Link(i, j) => j < i.").pipe(ESSAYS[:10]))
    assert forwards(changed) == 0 < forwards(parser.pipe(ESSAYS[:10]))
    assert changed[0].score.fitted_on.startswith(parser(ESSAYS[0]).score.fitted_on)
    assert changed[0].score.fitted_on != parser(ESSAYS[0]).score.fitted_on


def test_deleting_a_rule_removes_its_behaviour(parser, with_rules):
    cycle = "\nLink(0, 1).\nLink(1, 0).\n"
    with pytest.raises(InfeasibleError, match="no_cycles"):
        with_rules(cycle)(ENGLISH)
    lines = [line for line in parser.program().source.splitlines() if not line.startswith("no_cycles")]
    document = with_rules("\n".join(lines) + cycle, "rules")(ENGLISH)
    assert {(0, 1), (1, 0)} <= {(edge.source, edge.target) for edge in document.edges}


def test_a_records_facts_feed_a_users_predicate(with_rules):
    parser = with_rules("*Chosen(unit)\nChosen(i) => Root(i).")
    document = parser({"text": ENGLISH, "facts": {"Chosen": [[2]]}})
    assert 2 not in {edge.source for edge in document.edges}
    assert 2 in {edge.source for edge in parser(ENGLISH).edges}


def test_a_record_may_name_a_fact_twice(with_rules):
    parser = with_rules("*Chosen(unit)\nChosen(i) => Root(i).")
    twice, once = (parser({"text": ENGLISH, "facts": {"Chosen": own}}) for own in ([1, 1], [[1]]))
    assert twice.edges == once.edges


def test_rules_that_lack_the_tasks_predicate_are_refused(with_rules):
    with pytest.raises(RuleError, match=r"must declare Edge\(unit, unit, kind\)"):
        with_rules("Smokes(person)\n1 Smokes(x)", "rules")


@pytest.mark.parametrize(
    ("text", "option", "message"),
    [
        ("!Edge(i, j, causal).", "add_rules", "1:13: causal starts in lower case.*write Causal"),
        ("!Edge(i, j, Casual).", "add_rules", "1:13: there is no kind Casual; did you mean Causal"),
        ("1.0 Root(i)", "rules", "--add-rules"),
    ],
)
def test_a_slip_in_a_users_rules_is_named(with_rules, text, option, message):
    with pytest.raises(RuleError, match=message):
        with_rules(text, option)


@pytest.mark.parametrize("use", [mlnparse.evaluate, mlnparse.Parser.examples])
def test_misspelt_gold_labels_are_refused(parser, use):
    record = json.loads(DEV.read_bytes().splitlines()[0])
    record["edges"][0]["label"] = "Causal"
    with pytest.raises(InputError, match=f"{record['id']}.*'Causal'"):
        use(parser, [record])


def test_explain_covers_each_sentence_that_a_rule_relabels(tmp_path):
    post = (ROOT / "examples" / "post.en.txt").read_text("utf-8")
    (tmp_path / "none.mln").write_text("none: !Reason(i).")
    picked = sum(unit.label == "reason" for unit in mlnparse.load("reasons-fast")(post).units)
    explained = mlnparse.load("reasons-fast", add_rules=tmp_path / "none.mln", explain=True)(post)
    assert len(explained.inference.explanations) >= picked > 1


def test_explain_covers_a_root_that_the_rules_gave_a_head(parser, with_rules):
    thesis = parser(ENGLISH).thesis
    document = with_rules(f"serves: !Root({thesis}).", explain=True)(ENGLISH)
    assert any(
        text.startswith(f"Edge({thesis}, ") and " is true" in text for text in document.inference.explanations
    )


def test_explain_names_the_rule_that_overrode_the_scorer(parser, with_rules):
    surest = max(parser(ENGLISH).edges, key=lambda edge: edge.confidence)
    document = with_rules(f"not_that: !Link({surest.source}, {surest.target}).", explain=True)(ENGLISH)
    assert any("not_that" in text for text in document.inference.explanations)


def test_the_fast_models_never_import_torch():
    code = (
        "import sys, mlnparse\n"
        "for task in ('discourse', 'argument', 'roles', 'reasons'):\n"
        "    mlnparse.load(task + '-fast')(sys.argv[1])\n"
        "sys.exit(any(name in sys.modules for name in ('torch', 'sklearn')))"
    )
    assert subprocess.run([sys.executable, "-c", code, ENGLISH]).returncode == 0
