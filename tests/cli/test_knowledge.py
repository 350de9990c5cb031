import csv
import json

import pytest

REASON = "Buses should be free, because poorer workers cannot otherwise afford to reach the jobs in the city."


@pytest.fixture
def table(tmp_path):
    with (path := tmp_path / "posts.csv").open("w", newline="") as file:
        rows = [[name, "Free buses?", "Yes\x1b[2J", f"Hello. {REASON}"] for name in ("p1", "p2")]
        csv.writer(file).writerows([["id", "Topic", "Stance", "text"], *rows])
    return path


def test_a_table_of_posts_gives_counted_reasons(run, table):
    status, out, _ = run("knowledge", table, "-m", "reasons-fast")
    assert status == 0
    assert f"2  {REASON}\n       from p1 #2, p2 #2" in out
    assert "Topic: Free buses?" in out
    assert "\x1b" not in out


def test_parsed_posts_need_no_model(run, table, tmp_path):
    run("parse", table, "-m", "reasons-fast", "-o", tmp_path / "parsed.jsonl")
    _, out, _ = run("knowledge", tmp_path / "parsed.jsonl", "-m", "no-such-model", "-f", "json")
    (reason,) = json.loads(out)["reasons"]
    assert [source["post"] for source in reason["sources"]] == ["p1", "p2"]


def test_a_bad_file_is_reported_and_the_rest_are_gathered(run, table, tmp_path):
    (tmp_path / "empty.txt").touch()
    status, out, err = run("knowledge", table, tmp_path / "empty.txt", "-m", "reasons-fast")
    assert (status, REASON in out, "empty.txt" in err) == (1, True, True)


def test_a_model_of_another_task_is_refused(run, table):
    status, _, err = run("knowledge", table, "-m", "roles-fast")
    assert (status, "does not find reasons" in err) == (2, True)
