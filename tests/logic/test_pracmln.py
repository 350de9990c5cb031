import math
import pickle

import pytest

from mlnparse import Evidence, InputError, Program, learn
from mlnparse.cli import main
from mlnparse.errors import RuleError

HEAD = "a(t)\nb(t)\nc(t)\n"


def read(text):
    return Program.from_text(HEAD + text, dialect="pracmln")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("1 a(x) ^ b(x) v c(x)", "1 a(x) ^ (b(x) v c(x))"),
        ("1 a(?x) ^ b(?x) v c(?x)", "1 (a(x_x) ^ b(x_x)) v c(x_x)"),
        ("1 EXIST y (a(y)) ^ b(x)", "1 (EXIST y a(y)) ^ b(x)"),
        ("a(?x) ^ ?x=/=ja! => !b(07).", 'a(x_x) ^ x_x != "ja!" => !b("07").'),
        ("t = {small, Big, 3}\n-2*3 *a(+x)", 't = {"small", Big, 3}\n-6 *a(+x)'),
        ("log(0.15/0.85) a(x)", f"{math.log(0.15 / 0.85)} a(x)"),
        ("logx(0) a(x)", "-100 a(x)"),
        ("-float('inf') a(x) ^ b(x)", "!(a(x) ^ b(x))."),
        ("d(t, t?)", "d(t, t)\nCOUNT(x1: d(x0, x1)) <= 1."),
        ("#unique{+x, +y}\n1 a(+x) ^ a(+y)", "1 (a(+x) ^ a(+y)) ^ x < y"),
    ],
)
def test_the_dialect_means_what_it_does_in_pracmln(theirs, ours):
    assert read(theirs) == Program.from_text(HEAD + ours)


def test_a_fixed_weight_is_not_learned():
    program = read("#fixweight\n1.3 a(x)\n0 b(x)")
    truth = {"a": [], "b": [0, 1], "c": []}
    learned = learn(program, [(Evidence({"t": 2}), truth)] * 5).program
    assert learned.rules[0].weight == 1.3 and learned.rules[0].held and learned.rules[1].weight > 1


@pytest.mark.parametrize("text", ["1 a(?x)", "#fixweight\n1 a(x)", "log(2) a(x)", "d(t, t?)"])
def test_unasked_it_is_an_error_that_names_the_option(text):
    with pytest.raises(RuleError, match="--dialect pracmln"):
        Program.from_text(HEAD + text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print(1) a(x)", "starts with a weight"),
        ("9**9**9 a(x)", "starts with a weight"),
        ("1 a(x) ^", "expected"),
        ("1 a(x", r"expected \)"),
        ("P(a(x))=0.1", "probabilities"),
        ("#group", "directives"),
        ("1 d(x)", "unknown predicate"),
    ],
)
def test_mistakes_name_their_line(text, message):
    with pytest.raises(RuleError, match=f"<rules>:4:.*{message}"):
        read(text)


def test_an_unknown_dialect():
    with pytest.raises(InputError, match="choose pracmln"):
        Program.from_text(HEAD, dialect="tuffy")


def test_its_evidence_and_the_command(tmp_path, capsys):
    (rules := tmp_path / "r.mln").write_text("a(t)\nb(t)\na(?x) <=> b(?x).\n")
    (facts := tmp_path / "e.db").write_text("a(box)\n!a(ja!)\n")
    assert main(["infer", str(rules), str(facts), "--dialect", "pracmln", "-q", "b"]) == 0
    assert capsys.readouterr().out == 'b("box")\n'
    copy = pickle.loads(pickle.dumps(Program.load(rules, dialect="pracmln")))
    assert copy.solve(copy.read_evidence(facts)).true("b") == [("box",)]
