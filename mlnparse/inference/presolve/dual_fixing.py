from typing import Any


def narrowed(network: Any, lifted: Any, every_world: bool) -> Any:
    return network, frozenset()
