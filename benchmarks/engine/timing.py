"""Runs a method on a row of problems in a child process, under a limit on its CPU time."""

import gc
import multiprocessing
import os
import resource
from collections.abc import Callable, Sequence
from typing import Any

Method = Callable[[Any], Any]
Value = Callable[[Any, Any], float]
"""The score of an answer to a problem."""


def cpu_seconds() -> float:
    """Under a CPU limit, Linux moves `time.process_time` only at each tick, which outlasts a solve."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def timed(
    method: Method,
    problems: Sequence[Any],
    cap: int,
    value: Value,
    repeats: int = 2,
    short: float = 0.5,
    warm_up: Callable[[], Any] = lambda: None,
) -> tuple[list[float], list[float]]:
    """One run or, where that is `short` enough for noise to matter, the fastest of several."""
    runs = [run_once(method, problems, cap, value, warm_up)]
    if len(runs[0][0]) == len(problems) and sum(runs[0][0]) < short:
        runs += [run_once(method, problems, cap, value, warm_up) for _ in range(repeats - 1)]
    return min(runs, key=lambda run: sum(run[0]))


def run_once(
    method: Method, problems: Sequence[Any], cap: int, value: Value, warm_up: Callable[[], Any]
) -> tuple[list[float], list[float]]:
    """The seconds and the optimum of each problem that a child process finishes in `cap` seconds."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        # The child's first steps copy the pages that they touch, which is no method's work.
        warm_up()
        for problem in problems:
            began = cpu_seconds()
            answer = method(problem)
            sender.send((cpu_seconds() - began, value(problem, answer)))

    # A collection in the child would walk, and so copy, every object of the parent's.
    gc.freeze()
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    sender.close()
    results = []
    try:
        while True:
            results.append(receiver.recv())
    except EOFError:
        child.join()
    if child.exitcode not in (0, -9, -24):
        raise RuntimeError(f"{method.__name__} failed with status {child.exitcode}")
    return [seconds for seconds, _ in results], [value for _, value in results]
