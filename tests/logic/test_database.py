import math
import random
import re
from contextlib import suppress

import pytest

from mlnparse import InputError, MlnparseError, Program, RuleError
from mlnparse.logic.database import parse_database
from mlnparse.logic.source import Piece
from tests.logic.test_reader import PIECES, mutated

PROGRAM = Program.from_text("""
*Friends(person, person)
Smokes(person)
Cancer(person)
real Age(person)
person motherOf(person)
1 Smokes(motherOf(x)) => Smokes(x)
2 Friends(x, y) ^ Smokes(x) => Smokes(y)
1.5 Smokes(x) ^ Age(x) > 40 => Cancer(x)
-0.1 Smokes(x)
-0.1 Cancer(x)
""")
DATABASE = """// Eve is her own mother, since a function needs every value.
Friends(Anna, "bob b")
Smokes(Eve)
0.8 Cancer(Anna)
0.9 !Cancer("bob b")
Age(Eve) = 61.5
20 Age(Anna)
Eve = motherOf(Anna)
Eve = motherOf(Eve)
motherOf("bob b") = Anna
"""


def read(text, query=None):
    return parse_database(PROGRAM.theory, [Piece("a.db", text)], query)


def test_facts_probabilities_reals_and_functions():
    evidence = read(DATABASE)
    assert evidence.scores["Cancer"] == pytest.approx({("Anna",): math.log(4), ("bob b",): -math.log(9)})
    solution = PROGRAM.solve(evidence)
    assert solution.true("Smokes") == [("Anna",), ("Eve",), ("bob b",)]
    assert solution.true("Cancer") == [("Anna",), ("Eve",)]


def test_only_a_query_closes_a_predicate_that_has_facts():
    assert PROGRAM.solve(read(DATABASE, ["Cancer"])).true("Smokes") == [("Eve",)]
    unknown = read(DATABASE + "?Smokes(Anna)\n?Friends(Anna, Eve)", ["Cancer"])
    assert PROGRAM.marginals(unknown)["Smokes"]["Anna",] > 0 == PROGRAM.marginals(unknown)["Smokes"]["bob b",]


def test_a_probability_closes_nothing():
    assert ("Eve",) in PROGRAM.solve(read(DATABASE, ["Smokes"])).true("Cancer")


def test_a_function_needs_every_value():
    with pytest.raises(InputError, match=r"no value for motherOf\(Eve\)"):
        PROGRAM.solve(read(DATABASE.replace("Eve = motherOf(Eve)", "")))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Smokes(anna)", r"a\.db:2:8: .* write Anna"),
        ("Smoke(Anna)", "did you mean Smokes"),
        ("Smokes(Anna, Bob)", "takes 1 argument"),
        ("1.2 Smokes(Anna)", "from 0 to 1"),
        ("0.5 Friends(Anna, Bob)", "is observed"),
        ("!Smokes(Eve)", "an earlier line"),
        ("Age(Anna)", "needs one value"),
        ("Smokes(Anna) v Smokes(Bob)", "one atom"),
    ],
)
def test_mistakes(line, message):
    with pytest.raises(RuleError, match=message):
        read(f"Smokes(Eve)\r\n{line}")


def test_damaged_databases_raise_only_our_errors():
    rng, solved, pieces = random.Random(0), 0, PIECES + re.findall(r"\w+|\s|\S", DATABASE) * 3 + ["?"] * 9
    for _ in range(1500):
        with suppress(MlnparseError):
            solved += PROGRAM.solve(
                read(mutated(DATABASE, pieces, rng), rng.choice([None, ["Cancer"]]))
            ).optimal
    assert solved > 30
