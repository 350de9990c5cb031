import csv
import json
import re
from pathlib import Path

import docx
import openpyxl
import pytest

import mlnparse
from tests.essays import CASES_FOLDER, ENGLISH

ESSAYS = list(mlnparse.read_documents(Path(__file__).parents[2] / "data" / "ja-essays" / "dev.jsonl"))
LEVELS = [int(essay.scores["intended"]) for essay in ESSAYS]


def table(folder, count=30, **columns):
    with (folder / "marked.csv").open("w", encoding="utf-8-sig", newline="") as file:
        texts = [essay.text for essay in ESSAYS[:count]]
        csv.writer(file).writerows([("本文", *columns), *zip(texts, *columns.values(), strict=False)])
    return folder / "marked.csv"


def test_a_teacher_with_word_files_and_a_sheet_gets_a_model_on_their_scale(run, tmp_path):
    (folder := tmp_path / "答案").mkdir()
    book = openpyxl.Workbook()
    book.active.append(["ファイル名", "点数"])
    for number, essay in enumerate(ESSAYS[:31]):
        word = docx.Document()
        for paragraph in essay.text.split("\n"):
            word.add_paragraph(paragraph)
        word.save(folder / f"生徒{number}.docx")
        book.active.append([f"生徒{number}", 40 + 10 * LEVELS[number] if number else "欠席"])
    (folder / "生徒99.txt").write_text("小論文課題\n三年二組　7番　氏名：木村　湊\n", "utf-8")
    book.active.append(["生徒99", 50])
    book.save(folder / "点数.xlsx")
    status, out, err = run("calibrate", folder, "-o", tmp_path / "mine", "-m", "discourse-fast")
    assert status == 0
    assert "left out 生徒99.txt: it has no body" in err
    assert "30 Japanese essays, marked from 50 to 90 in steps of 10" in out
    assert "left out 生徒0.docx: it has no mark" in err
    parser = mlnparse.load(tmp_path / "mine")
    scores = [parser(essay.text).score for essay in ESSAYS[31:]]
    errors = [abs(score.value - 40 - 10 * level) for score, level in zip(scores, LEVELS[31:], strict=True)]
    assert sum(errors) / len(errors) < 9  # the middle mark for all would be off by 12
    assert (scores[0].scale, scores[0].fitted_on) == ((50, 90), "30編の答案に付けられた点（点数）")
    assert parser("\n".join(ENGLISH)).score.value is None


@pytest.mark.parametrize(
    ("column", "marks", "scale", "key"),
    [
        ("評価", "ＥＤＣＢＡ", (0, 4), "［A=4、B=3、C=2、D=1、E=0］"),
        ("点（20点満点）", "23579", (0, 20), "）"),
    ],
)
def test_a_score_says_what_scale_the_marks_were_on(run, tmp_path, column, marks, scale, key):
    path = table(tmp_path, 15, **{column: [marks[level - 1] for level in LEVELS[:15]]})
    run("calibrate", path, "-o", tmp_path / "mine", "-m", "discourse-fast")
    score = mlnparse.load(tmp_path / "mine")(ESSAYS[40].text).score
    assert score.scale == scale
    assert score.fitted_on.endswith(key)


def test_two_raters_with_gaps_get_a_score_and_a_severity_each(run, tmp_path):
    severe = [level if place % 4 else "" for place, level in enumerate(LEVELS)]
    path = table(tmp_path, 50, rater1=[level + 2 for level in LEVELS], rater2=severe)
    status, out, _ = run(
        "calibrate", path, "-o", tmp_path / "mine", "-m", "discourse-fast", "--format", "json"
    )
    report = json.loads(out)
    assert status == 0
    assert [rater["severity"] for rater in report["raters"]] == pytest.approx([-1, 1], abs=0.05)
    assert report["between_raters"][0]["mae"] == 2
    assert report["agreement"]["qwk"] > 0.7 > report["length_alone"]["qwk"]
    assert [point["size"] for point in report["curve"]] == [30]
    marks = mlnparse.load(tmp_path / "mine")(ESSAYS[LEVELS.index(3)].text).score.raters
    assert marks["rater1"] - marks["rater2"] == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize(
    ("count", "columns", "options", "message"),
    [
        (9, {"score": LEVELS}, [], "10 or more different marked essays"),
        (30, {}, [], "the essays have no marks"),
        (30, {"score": [3] * 30}, ["--rater", "score"], "every essay has the mark 3"),
        (30, {"score": [*LEVELS[:29], 44]}, [], "marked.csv:.*the mark 44 under 'score' is far"),
        (30, {"score": LEVELS}, ["--scale", 1, 4], "outside the scale 1 to 4"),
        (30, {"score": LEVELS}, ["--scale", 5, 1], "from a low mark to a high one"),
        (30, {"rater1": LEVELS, "rater2": [20 * level for level in LEVELS]}, [], "different scales"),
        (30, {"score": LEVELS}, ["--rater", "Ann"], "no single column is called 'Ann'"),
        (30, {"score": LEVELS}, ["-m", "argument-fast"], "only a discourse model"),
    ],
)
def test_bad_marks_are_refused_and_nothing_is_written(run, tmp_path, count, columns, options, message):
    path = table(tmp_path, count, **columns)
    status, out, err = run("calibrate", path, "-o", tmp_path / "mine", "-m", "discourse-fast", *options)
    assert (status, out) == (2, "")
    assert re.search(message, err)
    assert not (tmp_path / "mine").exists()


def test_the_folder_of_essays_is_never_the_output(run, tmp_path):
    path = table(tmp_path, score=LEVELS)
    status, _, err = run("calibrate", path, "-o", tmp_path, "-m", "discourse-fast")
    assert status == 2
    assert "not a model folder" in err


def test_a_rater_who_is_dropped_is_named(run, tmp_path):
    status, _, err = run(
        "calibrate", CASES_FOLDER / "flat-rater.csv", "-m", "discourse-fast", "-o", tmp_path / "m"
    )
    assert status == 0 and "'rater3': this rater gave every essay the same mark, 4" in err
