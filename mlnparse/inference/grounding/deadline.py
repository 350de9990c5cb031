"""The moment at which grounding and every other step must stop, whatever they have found."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE = ContextVar("deadline", default=float("inf"))


class OutOfTimeError(Exception):
    """The time limit passed during a step."""


@contextmanager
def stopping_at(deadline: float, at_least: float = 0) -> Iterator[None]:
    """Within this block and this thread, `check_deadline` raises once `time.monotonic()` is past it.

    An earlier deadline from outside the block still holds, but for the first `at_least` seconds.
    """
    token = _DEADLINE.set(max(min(deadline, _DEADLINE.get()), time.monotonic() + at_least))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_deadline() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise OutOfTimeError


def seconds_left() -> float:
    return _DEADLINE.get() - time.monotonic()
