from pathlib import Path

import pytest

from mlnparse import Program

GALLERY = sorted((Path(__file__).parents[2] / "examples" / "gallery").glob("*.mln"))


@pytest.mark.parametrize("rules", GALLERY, ids=lambda path: path.stem)
def test_each_example_gives_the_answer_that_it_states(rules):
    program, problem = Program.load(rules), rules.with_suffix(".db")
    solution = program.solve(program.read_evidence(problem))
    stated = problem.read_text("utf-8").partition("// Answer: ")[2].strip()
    names = dict.fromkeys(atom.partition("(")[0] for atom in stated.split(") "))
    found = [f"{name}({', '.join(map(str, args))})" for name in names for args in solution.true(name)]
    assert solution.optimal and " ".join(found) == stated
