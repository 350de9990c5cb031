"""What the workbench does for each request."""

import io
import json
import re
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

import mlnparse
from mlnparse.pipeline.parser import Parser
from mlnparse.text.wordlists import wordlist
from mlnparse.web.drafts import changes_between
from tests.essays import CASES_FOLDER, ENGLISH, JAPANESE

ROOT = Path(__file__).parents[2]
TEXT = "\n".join(ENGLISH)


def upload(name, content=TEXT):
    return io.BytesIO(content.encode() if isinstance(content, str) else content), name


def names(state):
    return [entry["cells"]["document"] for entry in state["entries"]]


def test_every_file_is_accounted_for_and_stays_in_its_place(teacher):
    files = [
        upload("ann.txt"),
        upload("ann.txt", "\n".join(JAPANESE).encode("cp932")),
        upload("../../out.txt"),
        upload("empty.txt", ""),
        upload("photo.jpg", b"\xff\xd8\xff\xe0"),
        upload(".DS_Store"),
        upload("moodle.zip", (CASES_FOLDER / "moodle.zip").read_bytes()),
        upload("table.csv", f'Name,Essay\nTim Wu,"{TEXT}"\n'),
    ]
    group = teacher.add(files=files, question="Should towns build cycle lanes?")
    state, page = teacher.state(group), teacher.client.get(group).text
    assert {"ann", "ann (2)", "_/_/out", "Ann Lee", "Tim Wu"} <= set(names(state))
    assert all(name in page for name in ("empty", "photo.jpg", ".DS_Store", "Di Wu", "Ed Fox"))
    assert "scratch" not in page
    assert state["failed"] == sum("failed" in entry for entry in state["entries"]) > 0
    folder = teacher.store.path.parent
    assert not list(folder.parent.rglob("out.txt")) and not list(folder.glob("*scratch*"))
    lines = teacher.client.get(f"{group}/export.jsonl").text.splitlines()
    assert len(lines) == state["essays"]
    assert {json.loads(line)["meta"]["question"] for line in lines} == {"Should towns build cycle lanes?"}
    teacher.add(f"{group}/essays", files=[upload("ann.txt")])
    assert teacher.state(group)["essays"] == state["essays"]
    assert "ann.txt: it was added already" in teacher.client.get(group).text


def test_a_correction_is_saved_without_scoring_again_and_undone(teacher, monkeypatch):
    essay = teacher.paste()
    before = teacher.state(essay)["record"]
    monkeypatch.delattr(Parser, "read")
    after = teacher.edit(essay, "correct", unit=6, target=0, kind="additional", element="rebuttal").json
    assert {"source": 6, "target": 0, "label": "additional", "confidence": 1} in after["record"]["edges"]
    assert after["record"]["units"][6]["element"] == "rebuttal" and 6 in after["changed"]
    marked = teacher.edit(essay, "mark", mark="３．５").json["record"]
    assert (marked["corrections"]["mark"], marked["score"]) == (3.5, after["record"]["score"])
    assert teacher.edit(essay, "undo").json["record"] == after["record"]
    undone = teacher.edit(essay, "undo").json
    assert undone["record"] == before and not undone["can_undo"]


def test_a_boundary_is_counted_in_code_points_and_can_be_taken_back(teacher):
    essay = teacher.paste(TEXT.replace("My brother", "My 𠮷 brother"))
    before = teacher.state(essay)["record"]
    split = teacher.edit(essay, "split", unit=3, at=len("My 𠮷 brother was hit by a car last year,")).json
    start = split["record"]["units"][4]["start"]
    assert before["text"][start:].startswith("because he had")
    assert teacher.edit(essay, "join", unit=4).json["record"]["units"] == before["units"]
    assert teacher.edit(essay, "undo").json["record"] == split["record"]


def test_a_second_tab_overwrites_nothing(teacher):
    essay = teacher.paste()
    teacher.edit(essay, "mark", mark="4")
    assert teacher.edit(essay, "mark", mark="2", revision=0).status_code == 409
    assert teacher.edit(essay, "undo", revision=0).status_code == 409
    stale = teacher.store.essay(int(essay.rpartition("/")[2]))
    teacher.edit(essay, "mark", mark="5")
    teacher.store.save_analysis(stale, stale.document)
    assert teacher.state(essay)["record"]["corrections"] == {"mark": 5}
    settings = f"{teacher.class_of(essay)}/settings"
    statuses = [teacher.post(settings, data={"question": text, "revision": 0}).status_code for text in "AB"]
    teacher.wait()
    assert statuses == [200, 409]
    assert teacher.store.essay(stale.id).document.meta == {"question": "A"}


def test_a_conflict_is_told_in_the_pages_numbers_and_not_saved(teacher):
    essay = teacher.paste()
    saved = teacher.edit(essay, "correct", unit=2, target=3).json
    refused = teacher.edit(essay, "correct", unit=3, target=2)
    assert "no. 3, 4: links may not run in a circle" in refused.json["error"]
    assert teacher.state(essay)["record"] == saved["record"]


@pytest.mark.parametrize(
    "change",
    [
        {"action": "correct", "unit": 99, "target": 0},
        {"action": "correct", "unit": 1, "target": "0"},
        {"action": "correct", "unit": 1, "element": ["thesis"]},
        {"action": "split", "unit": 1, "at": 0},
        {"action": "join", "unit": 0},
        {"action": "mark", "mark": "good"},
        {"action": "remark", "kind": None, "units": 3},
        {"action": []},
    ],
)
def test_a_faulty_change_gets_a_message(teacher, change):
    essay = teacher.paste(ENGLISH[0])
    assert teacher.edit(essay, **change).status_code == 422
    assert teacher.state(essay)["revision"] == 0


def test_a_deleted_class_leaves_nothing_in_the_file(teacher):
    essay = teacher.paste(f"{TEXT} Zanzibar agrees. " * 3, name="Zanzibar", writer="Zanzibar")
    teacher.edit(essay, "remark", kind="comment", message="Zanzibar!")
    assert b"Zanzibar" in teacher.store.path.read_bytes()
    teacher.post(f"{teacher.class_of(essay)}/delete")
    assert not any(b"Zanzibar" in path.read_bytes() for path in teacher.store.path.parent.iterdir())
    assert teacher.client.get(essay).status_code == 404


def test_marks_calibrate_a_score_that_a_later_class_can_use(teacher):
    essays = list(mlnparse.read_documents(ROOT / "data/ja-essays/pupil-like.jsonl"))[:10]
    rows = "".join(f'"{e.text}",{20 * next(iter(e.scores.values()))}\n' for e in essays)
    group = teacher.add(files=[upload("a.csv", f"本文,点\n{rows}")], mark_column="点")
    first = teacher.state(group)["entries"][0]
    assert teacher.post(f"{group}/calibrate", data={"low": "0", "high": "100"}).status_code == 200
    teacher.wait()
    state = teacher.state(group)
    assert (state["failure"], state["marked"], state["entries"][0]["scale"]) == ("", 10, [0, 100])
    assert "a guess from length alone misses by" in teacher.client.get(group).text
    later = teacher.paste("\n".join(JAPANESE), like=group.rpartition("/")[2])
    assert teacher.state(later)["record"]["score"]["scale"] == [0, 100]
    teacher.post(f"{group}/uncalibrate")
    teacher.wait()
    assert teacher.state(group)["entries"][0] == first


def test_too_few_marks_are_explained(teacher):
    teacher.edit(essay := teacher.paste(), "mark", mark="3")
    teacher.post(f"{teacher.class_of(essay)}/calibrate")
    teacher.wait()
    assert "or more different marked essays" in teacher.state(teacher.class_of(essay))["failure"]


def test_exports_carry_the_corrections_and_keep_text_as_text(teacher):
    essay = teacher.paste(writer="=1+1", name='3A\r\n"b"/組')
    teacher.edit(essay, "mark", mark="4.5")
    teacher.edit(essay, "remark", kind="comment", message="<b>Good</b>")
    get = lambda suffix: teacher.client.get(f"{teacher.class_of(essay)}/export.{suffix}")  # noqa: E731
    header, row = openpyxl.load_workbook(io.BytesIO(get("xlsx").data))["results"].iter_rows()
    cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
    assert cells["id"].data_type == "s" and "<b>Good</b>" in cells["feedback"].value
    assert cells["own_mark"].value == 4.5 != cells["score"].value
    assert "&lt;b&gt;Good" in get("html").text
    record = json.loads(get("jsonl").text)
    assert teacher.bench.parser(record).to_dict()["feedback"] == record["feedback"]
    assert "\n" not in get("csv").headers["Content-Disposition"]


def test_drafts_are_compared_by_their_sentences(teacher):
    first = teacher.bench.parser(TEXT)
    text = "\n".join(
        [ENGLISH[0], ENGLISH[2], ENGLISH[1].replace("safer", "much safer"), "Please vote for it."]
    )
    changes = changes_between(first, second := teacher.bench.parser(text))
    assert [second.quote(second.units[unit]) for unit in changes.added] == ["Please vote for it."]
    assert [first.quote(first.units[unit]) for unit in changes.removed] == [ENGLISH[3]]
    assert (changes.pairs[2], changes.pairs[6], changes.reworded) == (5, 2, [6])
    edge = first.edges[-1]
    recast = tuple(
        replace(unit, element="counter") if at == 1 else unit for at, unit in enumerate(first.units)
    )
    changes = changes_between(first, replace(first, edges=first.edges[:-1], units=recast, thesis=7))
    assert (changes.relinked, changes.recast, changes.is_new_thesis) == ([edge.source], [1], True)
    assert not any(value for name, value in vars(changes_between(first, first)).items() if name != "pairs")


def test_rules_are_tried_explained_and_kept(teacher):
    essay = teacher.paste()
    before, own = teacher.state(essay), teacher.bench.parser.program().source
    edge = before["record"]["edges"][0]
    ends = [edge["source"], edge["target"]]
    rules = own + "mine: !Link({}, {}).\n".format(*ends)
    tried = teacher.post(f"{essay}/rules", json={"rules": rules, "revision": 0, "why": ends}).json
    assert edge["source"] in tried["changed"] and "the hard rule mine" in tried["why"]
    broken = teacher.post(f"{essay}/rules", json={"rules": rules + "1.0 Lnik(i, j)", "revision": 1}).json
    assert broken["line"] == rules.count("\n") + 1 and "did you mean Link" in broken["fault"]
    assert "Lnik" in teacher.client.get(f"{essay}/rules").text
    assert teacher.state(essay) == before


def test_both_languages_have_every_phrase():
    english, japanese = (wordlist("workbench", language) for language in ("en", "ja"))
    assert english["nouns"].keys() == japanese["nouns"].keys()
    assert english["general"].keys() <= english["phrases"].keys()
    for table in english.keys() - {"nouns"}:
        phrases = english[table]
        blanks = [
            {k: set(re.findall(r"{\w+}", v)) for k, v in own.items()} for own in (phrases, japanese[table])
        ]
        assert blanks[0] == blanks[1]
