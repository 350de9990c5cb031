import itertools
import multiprocessing
import socket
from contextlib import closing
from functools import partial

import pytest

from mlnparse import Document, InputError, MlnparseError, ModelError
from mlnparse.batch import parse_all, workers
from mlnparse.formats import Failure
from tests.batch import stubs


def documents(texts):
    return (Document(text, str(number)) for number, text in enumerate(texts))


@pytest.mark.parametrize("jobs", [1, 2])
def test_order_is_kept_and_a_failure_stays_in_its_place(tmp_path, jobs):
    unread = Failure("unread", InputError("unreadable"))
    items = [*documents(["sleep 0.2", "refuse", "crash", *["fine"] * 300]), unread]
    results = list(parse_all(items, partial(stubs.load, tmp_path / "loads"), jobs=jobs))
    assert [result.id for result in results] == [item.id for item in items]
    failures = {result.id: str(result.error) for result in results if isinstance(result, Failure)}
    assert list(failures) == ["1", "2", "unread"] and "ZeroDivisionError: oops" in failures["2"]
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) <= jobs


@pytest.mark.parametrize("jobs", [1, 2])
def test_reading_stays_just_ahead_of_the_results(jobs):
    counter = itertools.count()
    with closing(parse_all(documents("fine" for _ in counter), stubs.load, jobs=jobs)) as results:
        assert len(list(itertools.islice(results, 2000))) == 2000
        assert next(counter) <= 2300


def test_stopping_ends_busy_workers():
    with closing(parse_all(documents(["fine", *["sleep 1000"] * 9]), stubs.load, jobs=2)) as results:
        assert next(results).task == "parsed"
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_model_that_does_not_load_ends_the_batch(jobs):
    with pytest.raises(ModelError, match="no such model"):
        list(parse_all(documents(["fine"] * 9), stubs.load_nothing, jobs=jobs))


def test_no_model_is_loaded_for_what_cannot_be_read():
    unread = [Failure("unread", InputError("unreadable"))]
    assert list(parse_all(unread, stubs.load_nothing)) == unread


def test_a_killed_process_is_an_error_with_a_remedy(tmp_path):
    with pytest.raises(MlnparseError, match="--resume"):
        list(parse_all(documents(["fine", f"die {tmp_path / 'died'}"]), stubs.load, jobs=2))


def test_a_cluster_outlives_a_killed_worker(tmp_path):
    from distributed import LocalCluster

    texts = ["sleep 0.002"] * 200
    texts[100] = f"die {tmp_path / 'died'}"
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        load = partial(stubs.load, tmp_path / "loads")
        results = list(parse_all(documents(texts), load, scheduler=cluster.scheduler_address))
        loads = (tmp_path / "loads").read_text().split()
        with pytest.raises(ModelError, match="no such model"):
            list(parse_all(documents(texts), stubs.load_nothing, scheduler=cluster.scheduler_address))
    assert (tmp_path / "died").exists()
    assert [(result.id, result.task) for result in results] == [(str(n), "parsed") for n in range(200)]
    assert 2 <= len(loads) == len(set(loads))


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(parse_all([], stubs.load, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}"))
