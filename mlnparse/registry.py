"""Finding a task by its name: one of our four, or one that another package offers as an entry point."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from mlnparse.errors import InputError

ENTRY_POINT_GROUP = "mlnparse.tasks"
BUILT_IN = {name: f"mlnparse.tasks.{name}:TASK" for name in ("discourse", "argument", "roles", "reasons")}


@cache
def load_task(name: str) -> Any:
    """The object registered under a name, which is to be a `pipeline.task.Task`."""
    if name in BUILT_IN:
        return resolve_name(BUILT_IN[name])
    from importlib.metadata import entry_points  # reading every package's metadata would slow each start

    offered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in offered.names:
        known = ", ".join([*BUILT_IN, *sorted(offered.names - BUILT_IN.keys())])
        raise UnknownTaskError(
            f"there is no task {name!r}; the tasks are {known}, and another needs its package installed"
        )
    return offered[name].load()


class UnknownTaskError(InputError):
    """No installed package offers the task."""
