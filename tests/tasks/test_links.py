"""A Japanese judgment's issues, edges and summary. The judgments are invented."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mlnparse
from mlnparse import Document, InputError
from mlnparse.errors import CorrectionError
from mlnparse.formats.rows import to_row
from mlnparse.report.html import render_page
from mlnparse.report.terminal import render
from mlnparse.tasks.roles import TASK
from mlnparse.text.document import Edge, Unit
from mlnparse.text.summary import summary

BARE_RULES = """
role = {BACKGROUND, CONCLUSION, FACT, FRAMING-main, FRAMING-sub, IDENTIFYING, OTHER}
Role(unit, role!)
Step(i, a, b) := Role(i, a) ^ Role(i + 1, b)
Issue(i) := Role(i, IDENTIFYING)
"""
ROLES = {"F": "FACT", "M": "FRAMING-main", "S": "FRAMING-sub", "C": "CONCLUSION"}
ROLES |= {"I": "IDENTIFYING", "B": "BACKGROUND", "O": "OTHER"}
# A role, any issue and FRAMING-main by line number, and the sentence.
LINES = [
    ("O", None, None, "主　文"),
    ("C", None, None, "１　原告の請求を棄却する。"),
    ("O", None, None, "事実及び理由"),
    ("O", None, None, "第１　事案の概要"),
    ("F", None, None, "本件は、原告が被告に対し、売買代金の支払を求める事案である。"),
    ("O", None, None, "第２　争点"),
    ("I", None, None, "１　売買契約の成否（争点１）"),
    ("I", None, None, "２　消滅時効の完成の有無（争点２）"),
    ("O", None, None, "第３　当裁判所の判断"),
    ("I", 6, None, "１　争点１について"),
    (
        "S",
        6,
        11,
        "被告が契約書に押印し、代金の一部を支払っていることは、合意の存在をうかがわせるものといえる。",
    ),
    ("M", 6, None, "そうすると、被告には本件機械を買い受ける意思があったというべきである。"),
    ("C", 6, None, "したがって、本件売買契約は成立したものと認められる。"),
    ("I", 7, None, "２　争点２について"),
    ("B", 7, 15, "民法１６６条１項は、債権は５年間行使しないときは時効によって消滅すると規定している。"),
    ("M", 7, None, "そうすると、弁済期から７年を経て提訴した原告は、権利を行使しなかったというべきである。"),
    ("C", 7, None, "したがって、本件代金債権は時効により消滅した。"),
    ("C", 7, None, "原告の主張は採用することができない。"),
    ("O", None, None, "第４　結論"),
    ("C", None, None, "よって、主文のとおり判決する。"),
    ("O", None, None, "裁判官甲野太郎の反対意見は、次のとおりである。"),
    ("M", 20, None, "私は、被告が時効を援用することは信義則に反するというべきであると考える。"),
    ("C", 20, None, "したがって、原告の請求は認容すべきである。"),
]


def judgment(name="", lines=LINES):
    text, units, edges = "", [], []
    for number, (role, issue, main, sentence) in enumerate(lines):
        units.append(Unit(len(text), len(text) + len(sentence), number, ROLES[role]))
        edges += [Edge(number, head, kind) for head, kind in ((issue, "issue"), (main, "framing")) if head]
        text += sentence + "\n"
    return Document(text + name, language="ja", task="roles", units=tuple(units), edges=tuple(edges))


def heads(document, kind):
    return {edge.source: edge.target for edge in document.edges if edge.label == kind}


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("roles-fast")


@pytest.mark.parametrize("name", ["roles-fast", "roles"])
def test_the_shipped_models_find_the_issues_and_link_to_them(name):
    gold = judgment()
    parsed = mlnparse.load(name)(gold.text)
    assert parsed.issues == (6, 7, 20)
    assert heads(parsed, "issue") == heads(gold, "issue")
    assert heads(parsed, "framing")[14] == 15
    assert Document.from_dict(parsed.to_dict()) == parsed


def test_the_finest_items_of_the_courts_list_are_its_issues(parser):
    items = ["(1) 特許権の侵害", "ア 技術的範囲", "イ 先使用", "(2) 被告の責任(争点2)"]
    lines = LINES[:6] + [("I", None, None, item) for item in items] + LINES[8:9] + LINES[18:20]
    assert parser(judgment(lines=lines).text).issues == (7, 8, 9)


def test_a_heading_that_numbers_an_issue_is_one_though_no_list_names_it(parser):
    parsed = parser(judgment(lines=LINES[:5] + LINES[8:20]).text)
    assert parsed.issues == (6, 10)


def test_a_subheading_within_a_numbered_issue_is_no_issue_of_its_own(parser):
    lines = [*LINES[:16], ("O", None, None, "(1) 原告の主張について"), *LINES[14:20]]
    scored = parser.read(judgment(lines=lines).text)
    scored.issues[16] = 0.9
    parsed = parser.decide(scored).document
    assert parsed.issues == (6, 7)
    assert heads(parsed, "issue")[19] == 7


def test_a_heading_finds_its_issue_in_a_list_item_that_ran_into_the_next(parser):
    items = [("I", None, None, "(1) 売買契約の成否（争点１）(2) 消滅時効の完成の有無（争点２）")]
    parsed = parser(judgment(lines=LINES[:6] + items + LINES[8:13] + LINES[18:20]).text)
    assert heads(parsed, "issue")[8] == 6


@pytest.mark.parametrize("name", ["roles-fast", "roles"])
def test_a_heading_on_the_only_issue_repeats_the_sentence_that_names_it(name):
    parsed = mlnparse.load(name)((Path(__file__).parents[2] / "examples/judgment.ja.txt").read_text("utf-8"))
    assert [parsed.quote(parsed.units[unit])[:7] for unit in parsed.issues] == ["本件の争点は、"]


def test_reasoning_under_no_question_still_has_an_issue(parser):
    parsed = parser(judgment(lines=LINES[:5] + LINES[8:9] + LINES[10:13] + LINES[18:20]).text)
    assert parsed.issues == (6,)
    assert {6, 7, 8} <= {unit for section in summary(parsed) for unit in section.units}


def test_a_reason_that_stands_for_an_issue_is_in_the_summary_though_nothing_links_to_it():
    lines = [(role, None, None, text) for role, _, _, text in LINES[:3] + LINES[11:12]]
    sections = summary(replace(judgment(lines=lines), issues=(3,)))
    assert [(section.kind, section.question) for section in sections][-1] == ("issue", 3)


def test_each_ground_of_an_old_appeal_is_an_issue(parser):
    lines = ["主文", "本件上告を棄却する。", "理由"]
    for ground in ("上告代理人甲野太郎の上告理由第一点について。", "同第二点について。"):
        lines += [ground, "論旨は、原判決が民法の解釈を誤つたというにある。"]
        lines += ["しかし、賃借人は、留置権を行使することができないものと解するのが相当である。"]
        lines += ["されば、論旨は採るを得ない。"]
    parsed = parser("\n".join([*lines, "よつて、裁判官全員の一致で、主文のとおり判決する。"]))
    assert parsed.issues == (3, 7)
    assert heads(parsed, "issue") == {5: 3, 6: 3, 9: 7, 10: 7}


def test_a_circumstance_of_the_penalty_is_reasoning_and_the_case_restated_is_not(parser):
    lines = ["主文", "被告人を懲役１年に処する。", "理由", "（量刑の理由）", "本件は、窃盗の事案である。"]
    lines += ["被告人は、令和３年６月１日、被害者に１０万円を支払った。", "そこで、主文の刑が相当である。"]
    roles = [unit.label for unit in parser("\n".join(lines)).units]
    assert roles[4] == "FACT"
    assert roles[5].startswith("FRAMING")


def test_a_choice_that_only_follows_from_the_role_is_not_explained():
    parsed = mlnparse.load("roles-fast", explain=True)(judgment(lines=LINES[:20]).text)
    assert len(parsed.inference.explanations) < 3


def test_any_scores_give_a_well_formed_graph(parser):
    scored, generator = parser.read(judgment().text), np.random.default_rng(0)
    for _ in range(20):
        noise = generator.normal(0, 5, scored.scores.labels.shape)
        scores = replace(scored.scores, labels=scored.scores.labels + noise)
        noisy = type(scored).of(scored.document, scored.features, scores, parser.pipeline("ja").scorer.shape)
        parsed = parser.decide(TASK.with_stages(noisy, parser.pipeline("ja"))).document
        roles, about = [unit.label for unit in parsed.units], heads(parsed, "issue")
        assert roles[1] == "CONCLUSION"
        assert 20 in parsed.issues
        assert set(about.values()) <= set(parsed.issues)
        assert not {roles[unit] for unit in about} & {"FACT", "OTHER"}
        assert all((source > 20) == (issue == 20) for source, issue in about.items())
        for source, main in heads(parsed, "framing").items():
            assert roles[source] in ("FRAMING-sub", "BACKGROUND")
            assert roles[main] == "FRAMING-main"
            assert source not in about or about[source] in (main, about.get(main))


def test_candidates_grow_no_faster_than_the_judgment(parser):
    sizes = []
    for repeats in (5, 50):
        text = judgment(lines=LINES[:9] + LINES[9:18] * repeats + LINES[18:]).text
        facts = parser.evidence(text).facts
        sizes.append(len(facts["IssueChoice"]) + len(facts["MainChoice"]))
    assert 0 < sizes[1] < 15 * sizes[0]


def test_a_corrected_edge_is_followed_even_to_a_head_that_was_no_candidate(parser):
    parsed = parser(judgment().text)
    corrected = parser(parsed.corrected(edges=[{"source": 16, "target": 4}, {"source": 12, "target": None}]))
    assert heads(corrected, "issue")[16] == 4
    assert 4 in corrected.issues
    assert 12 not in heads(corrected, "issue")
    corrected = parser(parsed.corrected(edges=[{"source": 11, "target": 10, "label": "framing"}]))
    assert corrected.units[10].label == "FRAMING-main"


def test_corrections_that_cannot_hold_are_named(parser):
    parsed, edge = parser(judgment().text), {"source": 16, "target": 6, "label": "issue"}
    with pytest.raises(CorrectionError, match="two issue edges"):
        parser(parsed.corrected(edges=[edge, edge | {"target": 7}]))
    with pytest.raises(CorrectionError, match="reasons_link"):
        parser(parsed.corrected(edges=[edge], labels={"16": "FACT"}))


def test_a_person_may_overrule_the_rule_on_orders(parser):
    parsed = parser(judgment().corrected(labels={"1": "OTHER"}))
    assert parsed.units[1].label == "OTHER"
    assert [broken.rule for broken in parsed.inference.violations] == ["orders"]


def test_rules_without_the_links_give_roles_alone_and_still_mark_a_dissent(tmp_path):
    (rules := tmp_path / "bare.mln").write_text(BARE_RULES, "utf-8")
    parsed = mlnparse.load("roles-fast", rules=rules)(judgment().text)
    assert (parsed.edges, parsed.issues) == ((), ())
    assert parsed.units[6].label == "IDENTIFYING"
    shown = render(parsed)
    assert shown.index("反対意見") < shown.index("認容すべき")


def test_training_learns_links_only_from_judgments_that_have_them(tmp_path):
    linked = [judgment(str(number)) for number in range(4)]
    plain = [replace(judgment(str(number)), edges=()) for number in range(4, 8)]
    mlnparse.train("roles", linked + plain, settings={"folds": 2}).model.save(tmp_path / "model")
    measures = mlnparse.evaluate(mlnparse.load(tmp_path / "model"), [judgment()]).measures()
    assert measures["issue sentence F1"] == measures["issue edge F1"] == measures["framing edge F1"] == 1
    mlnparse.train("roles", plain, settings={"folds": 2}).model.save(tmp_path / "model", force=True)
    assert not list((tmp_path / "model").glob("about*"))
    parsed = mlnparse.load(tmp_path / "model")(judgment().text)
    assert (parsed.edges, parsed.issues, parsed.units[1].label) == ((), (), "CONCLUSION")
    with pytest.raises(InputError, match="two or more judgments"):
        mlnparse.train("roles", linked[:1] + plain, settings={"folds": 2})


def test_a_rule_about_links_is_learned_from_the_labelled_edges(parser, tmp_path):
    (rules := tmp_path / "my.mln").write_text(
        f"{parser.program('ja').source}mine: AboutIssue(i, Root)\n", "utf-8"
    )
    judgments = [judgment(str(number)) for number in range(4)]
    model = mlnparse.train("roles", judgments, rules=rules, settings={"folds": 2}).model
    weights = {rule.name: rule.weight for rule in model.pipelines["ja"].program.rules}
    assert weights["orders"] == 100
    assert weights["mine"] is not None
    _, atoms = parser.examples(judgments[:1])[0]
    assert sum(truth is True for truth in atoms["AboutIssue"].values()) == len(heads(judgments[0], "issue"))


def test_the_summary_gives_each_issue_its_answer_and_keeps_a_dissent_apart():
    gold = judgment()
    # Whatever the edges say, the dissent's conclusion is not the court's.
    stray = replace(gold, edges=(*gold.edges[:-1], Edge(22, 7, "issue")))
    assert [(section.kind, section.units) for section in summary(stray)] == [
        ("orders", [1]),
        ("issue", [6, 12, 11]),
        ("issue", [7, 16, 15, 17]),
        ("case", [19]),
        ("opinion", [20, 22, 21]),
    ]
    assert "認容すべき" not in to_row(stray)["key_units"]
    assert "23 [結論（個別意見）] したがって、原告の請求は認容すべきである。" in render(stray)
    assert "根拠: 文 11" in render(stray)
    page = render_page([stray])
    assert page.count("<b>結論（個別意見）</b>") == 2
    assert all(f'data-units="{unit}"' in page for unit in (1, 6, 10, 11, 12, 22))


def test_a_spreadsheet_pairs_each_issue_with_the_courts_answer():
    assert to_row(judgment())["issue_answers"].splitlines() == [
        "１　売買契約の成否（争点１）",
        "→ したがって、本件売買契約は成立したものと認められる。",
        "２　消滅時効の完成の有無（争点２）",
        "→ したがって、本件代金債権は時効により消滅した。",
    ]


@pytest.mark.parametrize(
    ("conclusion", "shown"),
    [
        ("論旨は採用することができない。", [3, 4, 5, 6]),
        ("これと同旨の原審の判断は、正当として是認することができる。", [3, 4, 5, 6]),
        ("したがって、本件催告は無効である。", [3, 6, 4, 5]),
    ],
)
def test_the_holding_leads_if_the_conclusion_says_only_who_wins(conclusion, shown):
    lines = [
        *LINES[:3],
        ("O", None, None, "上告代理人甲の上告理由について"),
        ("M", 3, None, "期間を定めない催告は、効力を生じないと解するのが相当である。"),
        ("M", 3, None, "けだし、債務者に不意打ちを与えることはできない。"),
        ("C", 3, None, conclusion),
    ]
    assert summary(judgment(lines=lines))[1].units == shown


@pytest.mark.parametrize(
    ("heading", "shown"), [("（量刑の理由）", [3, 7, 5, 6]), ("（補足説明）", [3, 7, 5])]
)
def test_what_is_weighed_for_a_penalty_is_quoted_though_told_as_fact(heading, shown):
    lines = [
        *LINES[:3],
        ("O", None, None, heading),
        ("F", None, None, "本件は、被告人が自転車を盗んだ事案である。"),
        ("M", 3, None, "犯行の態様は悪質である。"),
        ("F", None, None, "他方、被告人は被害を弁償した。"),
        ("C", 3, None, "そこで、刑の執行を猶予する。"),
    ]
    document = judgment(lines=lines)
    assert summary(document)[1].units == shown
    assert ("弁償した" in render(document)) == (6 in shown)
    assert ('data-part="reasoning" tabindex="0" data-units="6"' in render_page([document])) == (6 in shown)


def test_an_issue_that_is_never_reached_is_listed_and_many_reasons_are_given_by_number():
    lines = LINES[:10] + [("M", 6, None, f"理由{number}がある。") for number in range(9)]
    document = replace(judgment(lines=lines), issues=(6, 7))
    _, first, second = summary(document)
    assert (first.more, len(first.steps), second.units) == ([10, 11, 12], 6, [7])
    assert "文 11–13" in render(document)
    assert "判断が見つからなかった争点" in render(document)


@pytest.mark.parametrize("own", ["none", ["late"], [99], [], 3])
def test_a_users_own_field_named_issues_is_kept(own):
    document = Document.from_dict({"text": "a", "units": [{"start": 0, "end": 1}], "issues": own})
    assert (document.issues, document.meta) == ((), {"issues": own})
