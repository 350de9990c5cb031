"""Results in input order, with only a few documents in memory at a time."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache, partial
from typing import Any

from mlnparse.errors import InputError, MlnparseError
from mlnparse.formats.source import Failure, Item
from mlnparse.text.document import Document

Parse = Callable[[Document], Document]

# Enough for the work on a chunk to outweigh sending it, and little enough that a stop loses little.
_CHUNK_DOCUMENTS, _CHUNK_CHARACTERS = 32, 50_000
_CHUNKS_A_WORKER = 4

_loaded: dict[str, Parse] = {}
_loading = threading.Lock()


def parse_all(
    items: Iterable[Item], load: Callable[[], Parse], *, jobs: int = 1, scheduler: str | None = None
) -> Generator[Item, None, None]:
    """Each document parsed, or a `Failure` in its place. A failure among `items` is passed on as it is.

    `load` gives the parser, as `functools.partial(mlnparse.load, "discourse-fast")` does. It is called once
    in each of `jobs` processes, or on each worker of the Dask cluster at `scheduler`. If it raises, the batch
    ends with its error.
    """
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more")
    if scheduler is None and jobs == 1:
        yield from map(partial(_attempt, cache(load)), items)
        return
    from mlnparse.batch.workers import cluster, processes

    run = uuid.uuid4().hex
    with processes(jobs) if scheduler is None else cluster(scheduler) as (submit, workers):
        pending: deque[Any] = deque()
        for chunk in _chunks(items, workers):
            # As one callable, so that Dask does not search the documents for tasks.
            pending.append(submit(partial(_work, run, load, chunk)))
            while pending and (pending[0].done() or len(pending) >= _CHUNKS_A_WORKER * workers):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _chunks(items: Iterable[Item], workers: int) -> Iterator[list[Item]]:
    """Single documents at first, so that a small batch keeps every worker busy too."""
    chunk: list[Item] = []
    characters = 0
    for count, item in enumerate(items):
        chunk.append(item)
        characters += len(item.text) if isinstance(item, Document) else 0
        if len(chunk) > min(count // (8 * workers), _CHUNK_DOCUMENTS - 1) or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _work(run: str, load: Callable[[], Parse], chunk: list[Item]) -> list[Item]:
    return [_attempt(partial(_loaded_once, run, load), item) for item in chunk]


def _loaded_once(run: str, load: Callable[[], Parse]) -> Parse:
    """Once a run, since a cluster outlives it and the rules or the model may be edited before the next."""
    with _loading:
        if run not in _loaded:
            for old in list(_loaded)[:-1]:
                del _loaded[old]
            _loaded[run] = load()
        return _loaded[run]


def _attempt(parser: Callable[[], Parse], item: Item) -> Item:
    if isinstance(item, Failure):
        return item
    # Not before the first document, so that an empty file is refused without waiting for a download.
    parse = parser()
    try:
        return parse(item)
    except MlnparseError as error:
        return Failure.of(item, error)
    except Exception as error:  # a fault of ours on one document must not end a batch of 100,000
        cause = f"mlnparse failed on this document ({type(error).__name__}: {error}); please report it"
        return Failure.of(item, MlnparseError(cause))
