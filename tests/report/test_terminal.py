import math
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from rich.cells import cell_len

from mlnparse.report.terminal import render
from mlnparse.text.document import BrokenRule, Document, Inference, Score


def squeezed(text):
    return re.sub(r"[\s│]", "", text)


def test_an_essay(essay):
    assert render(essay, 80).splitlines() == [
        "a01 (5 sentences)",
        "",
        "1 [thesis] Keep the library open.",
        "└─ 2 [causal 91%] Students need it.",
        "   ├─ 3 [additional 60%] My friend works on the stairs.",
        "   └─ 4 [multinuclear 99%] Adults need it too.",
        "5 [cut off] I like pizza.",
        "",
        "Thesis     sentence 1",
        "Structure  thesis first",
        "Score      3.8 (on a scale of 1 to 5, 90% interval 3.0 to 4.6)",
        "Fitted on  thirty marked essays",
        "",
        "Feedback",
        "- Tie sentence 5 to the thesis.",
        "",
        "Details for the teacher",
        "Parser rules relaxed (not faults in the writing)",
        "- [sentences 1, 5] one_root (more than one sentence serves no other): cost 0.50",
    ]


def test_colour_changes_nothing_else(essay):
    coloured = render(essay, 40, colour=True)
    assert "\x1b[34m[causal 91%]\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == render(essay, 40)


@pytest.mark.parametrize("width", [40, 41, 79])
def test_japanese_fills_the_width_and_loses_nothing(document, width):
    sentences = [
        "図書館は「知の拠点」であり、ＡＩやSNSの時代にも必要だ。" * 4,
        "なぜなら、静かだからだ。" * 9,
    ]
    shown = render(document(sentences, [(1, 0, "causal")], language="ja", thesis=0), width)
    assert width - 1 <= max(map(cell_len, shown.splitlines())) <= width
    assert f"[主題文]{sentences[0]}└─2[根拠]{sentences[1]}" in squeezed(shown)


def test_control_and_direction_characters_are_spelled_out(tainted):
    for document in tainted("a\x1b[2J\x9b\x07\x08\u202e\u2066\rz"):
        shown = render(document)
        assert all(line.isprintable() for line in shown.split("\n"))
        assert r"Onea\x1b[2J\x9b\x07\x08\u202e\u2066z." in squeezed(shown)


def test_any_graph_can_be_read_back_from_its_tree(tangles):
    for document in tangles:
        edges, numbers, above = set(), [], {}
        for indent, number, tag in re.findall(
            r"^([ │├└─]*)(\d+) (\[.*\] )?word", render(document, 400), re.M
        ):
            numbers.append(int(number))
            above[len(indent)] = number
            for kind, head in re.findall(r"(causal|multinuclear) \d+%(?: → (\d+))?", tag):
                edges.add((int(number) - 1, int(head or above[len(indent) - 3]) - 1, kind))
        assert sorted(numbers) == list(range(1, len(document.units) + 1))
        assert edges == {(edge.source, edge.target, edge.label) for edge in document.edges}


def test_a_deep_chain_stops_indenting_and_names_its_heads(document):
    chain = document([f"Step {n}." for n in range(1000)], [(n, n - 1, "causal") for n in range(1, 1000)])
    lines = render(chain, 80).splitlines()
    assert len(lines) == 1002
    assert max(map(len, lines)) <= 80
    assert lines[-1].endswith("└─ 1000 [causal → 999] Step 999.")


def test_a_withheld_score_a_time_limit_and_explanations(essay):
    inference = Inference(False, 0.032, (), ("Edge(1, 0, Causal) is false\n  one_head costs 2",))
    shown = render(replace(essay, score=Score(None, withheld="too short: 5 sentences"), inference=inference))
    assert "No score    too short: 5 sentences" in shown
    assert "stopped at its time limit" in shown and "(gap 3.2%)" in shown
    assert "- Edge(1, 0, Causal) is false\n    one_head costs 2\n" in shown
    assert "gap" not in render(replace(essay, inference=Inference(False, math.inf)))


def test_a_rule_broken_many_times_is_one_entry(essay):
    broken = tuple(BrokenRule("mine", {"i": 0, "j": j, "k": "Causal"}, 0.5) for j in (1, 2, 4))
    shown = render(replace(essay, inference=Inference(violations=broken)))
    assert shown.endswith(
        "Parser rules relaxed (not faults in the writing)\n- [sentences 1–3, 5] mine: 3 times, cost 1.50\n"
    )


def test_an_argument_starts_with_its_major_claim(document):
    parsed = document(
        ["it costs money", "mornings are empty", "stay open"],
        [(1, 0, "attack", 0.7)],
        ["Claim", "Premise", "MajorClaim"],
        task="argument",
    )
    parsed = replace(parsed, units=(replace(parsed.units[0], stance="against"), *parsed.units[1:]))
    assert render(parsed).splitlines()[2:] == [
        "3 [major claim] stay open",
        "1 [claim (against)] it costs money",
        "└─ 2 [premise, attacks 70%] mornings are empty",
    ]


def test_a_judgment_is_outlined_under_its_headings(document):
    sentences = [
        "第１　事案の概要",
        "処分があった。",
        "第２　判断",
        "争点は理由の有無である。",
        "理由がない。",
        "違法である。",
    ]
    labels = ["OTHER", "FACT", "OTHER", "IDENTIFYING", "FRAMING-main", "CONCLUSION"]
    assert render(document(sentences, labels=labels, task="roles", language="ja")).splitlines()[2:] == [
        "第２　判断",
        "  4 [争点] 争点は理由の有無である。",
        "  5 [主な判断] 理由がない。",
        "  6 [結論] 違法である。",
        "",
        "骨子に含めていない文: その他 1、事実 1",
    ]


def test_a_users_own_roles_are_all_listed(document):
    shown = render(document(["We measured it.", "It grew."], labels=["Method", "Result"], task="roles"))
    assert shown.splitlines()[2:] == ["  1 [Method] We measured it.", "  2 [Result] It grew."]


def test_a_post_shows_its_reasons_or_says_it_has_none(document):
    post = document(["Hello.", "Cars pollute."], labels=["other", "reason"], task="reasons")
    assert render(replace(post, meta={"topic": "Ban cars"})).splitlines()[1:] == [
        "Topic  Ban cars",
        "",
        "  2 [reason] Cars pollute.",
    ]
    assert "No sentence was found" in render(replace(post, units=post.units[:1]))
    assert "No claim or premise" in render(Document("Hello.", task="argument"))


def test_the_terminal_view_imports_no_library():
    code = "import sys, mlnparse.report.terminal; print({'rich', 'jinja2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
