import ast
from pathlib import Path

import pytest

import mlnparse
from mlnparse.text.messages import PLACEHOLDER, translated
from mlnparse.text.wordlists import wordlist

MESSAGES = wordlist("messages", "ja")["messages"]


@pytest.fixture(scope="module")
def strings():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(mlnparse.__file__).parent.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return "\0".join(node.value for node in nodes if isinstance(node.value, str))


def test_no_translation_has_outlived_its_english(strings):
    clauses = {c for english in MESSAGES for piece in PLACEHOLDER.split(english) for c in piece.split("; ")}
    assert {clause for clause in clauses if clause.strip(":.; ") not in strings} <= {"1 document"}


def test_each_message_finds_its_own_translation():
    for english, japanese in MESSAGES.items():
        parts = [f"<{number}>" for number in range(6)]
        assert translated(english.format(*parts), "ja") == japanese.format(*parts)


def test_a_message_without_a_translation_stays():
    assert translated("error: {odd} thing", "ja") == "エラー: {odd} thing"
