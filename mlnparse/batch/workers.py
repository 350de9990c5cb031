"""Where a batch runs: this machine's processes or a Dask cluster. Each gives its `submit` and its size."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any

from mlnparse.errors import InputError, MlnparseError

# Starts a task and gives its future, Python's or Dask's, which has `done` and `result`.
Submit = Callable[[Callable[[], Any]], Any]

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 300

# A worker holds this while it is between tasks, using queues that it shares with the others.
_between_tasks = threading.Lock()


@contextmanager
def processes(jobs: int) -> Iterator[tuple[Submit, int]]:
    """Processes of one thread each. They end at once when the block does, or when this process is killed."""
    # Forking would copy the locks of whatever threads the caller runs, and CUDA's state.
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(jobs, context, _start_worker, (lifeline,)) as executor, held:
        try:
            yield lambda task: executor.submit(_run, task), jobs
        except BrokenExecutor:
            raise MlnparseError(
                "a worker process was killed, perhaps for lack of memory; use --resume with fewer --jobs"
            ) from None


def _start_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    _between_tasks.acquire()
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _run(task: Callable[[], Any]) -> Any:
    _between_tasks.release()
    try:
        return task()
    finally:
        _between_tasks.acquire()


def _end_with(lifeline: Connection) -> None:
    wait([lifeline])
    parent = multiprocessing.parent_process()
    # To end while sending a result, or with a queue locked, would leave the others waiting for ever.
    while parent and parent.is_alive() and not _between_tasks.acquire(timeout=0.1):
        pass
    os._exit(0)


@contextmanager
def cluster(address: str) -> Iterator[tuple[Submit, int]]:
    """The threads of a Dask cluster's workers. Dask gives a lost worker's chunks to the others."""
    try:
        from distributed import Client, KilledWorker
        from distributed.exceptions import WorkerStartTimeoutError
    except ImportError:
        raise InputError("--scheduler needs Dask; install it with: pip install distributed") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
            yield partial(client.submit, pure=False), sum(client.nthreads().values())
        except WorkerStartTimeoutError:
            raise InputError(
                f"the cluster at {address} has no workers; start some with `dask worker`"
            ) from None
        except KilledWorker:
            raise MlnparseError(
                "the same documents killed several of the cluster's workers; give them more memory, "
                "then go on with --resume"
            ) from None
        except Exception as error:
            # A client that is trying to reconnect fails in many ways.
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise MlnparseError(f"the scheduler at {address} was lost; go on with --resume") from error
