import random
from dataclasses import replace

import pytest

from mlnparse.text.document import BrokenRule, Document, Edge, Feedback, Inference, Score, Unit


def _document(sentences, edges=(), labels=None, **fields):
    """One paragraph a line of the list; a line is a sentence or a list of sentences."""
    text, units = "", []
    for paragraph, line in enumerate(sentences):
        for sentence in [line] if isinstance(line, str) else line:
            label = labels[len(units)] if labels else None
            units.append(Unit(len(text), len(text) + len(sentence), paragraph, label))
            text += sentence + " "
        text += "\n"
    fields = {"language": "en", "task": "discourse"} | fields
    return Document(text, units=tuple(units), edges=tuple(Edge(*edge) for edge in edges), **fields)


@pytest.fixture(scope="session")
def document():
    return _document


@pytest.fixture(scope="session")
def essay():
    return _document(
        [
            "Keep the library open.",
            ["Students need it.", "My friend works on the stairs.", "Adults need it too."],
            "I like pizza.",
        ],
        [(1, 0, "causal", 0.91), (2, 1, "additional", 0.6), (3, 1, "multinuclear", 0.999)],
        id="a01",
        thesis=0,
        structure="head",
        score=Score(3.84, (3.0, 4.6), "thirty marked essays", scale=(1, 5)),
        feedback=(Feedback("cut_off", (4,), "Tie sentence 5 to the thesis."),),
        inference=Inference(violations=(BrokenRule("one_root", {"i": 0, "j": 4}, 0.5),)),
    )


@pytest.fixture(scope="session")
def tainted():
    """Documents of every task with the given string in each field that can hold a user's text."""

    def build(words):
        graph = _document(
            [f"One {words}.", f"Two {words}."],
            [(1, 0, words, 0.5)],
            [words, words],
            id=words,
            thesis=0,
            structure=words,
            score=Score(3, (2, 4), words, scale=(1, 5), raters={words: 3, "b": 2}),
            feedback=(Feedback(words, (0,), words),),
            inference=Inference(False, 0.1, (BrokenRule(words, {words: words}, 1),), (words,)),
            meta={"topic": words, "stance": words},
        )
        graph = replace(
            graph, text=graph.text + words, units=tuple(replace(unit, stance=words) for unit in graph.units)
        )
        return [
            graph,
            replace(
                graph,
                units=tuple(replace(u, element="reason") for u in graph.units),
                meta={"question": words},
            ),
            replace(graph, task="argument", score=Score(None, withheld=words)),
            replace(graph, task="roles", edges=()),
            replace(graph, task="reasons", edges=()),
        ]

    return build


@pytest.fixture(scope="session")
def tangles():
    """Random graphs with several heads, crossings and cycles. Sentence n reads "word{n}."."""
    generator, documents = random.Random(0), []
    for _ in range(150):
        count = generator.randint(2, 30)
        pairs = {tuple(generator.sample(range(count), 2)) for _ in range(generator.randint(0, count + 5))}
        edges = [(*pair, generator.choice(["causal", "multinuclear"]), generator.random()) for pair in pairs]
        documents.append(_document([f"word{n + 1}." for n in range(count)], edges))
    return documents
