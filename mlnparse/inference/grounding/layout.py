"""The numbering of nodes: node 0 is false, then come each predicate's atoms in order of their keys."""

from collections.abc import Mapping

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, Array


class Layout:
    def __init__(self, sizes: Mapping[str, int], kept: Mapping[str, Array]) -> None:
        """For a predicate in `kept`, only the atoms with those sorted keys have nodes. The rest are false."""
        self.sizes, self.kept = sizes, kept
        self.offsets: dict[str, int] = {}
        self.ends: dict[str, int] = {}
        self.size = 1
        self._nodes: dict[str, Array] = {}
        for name, size in sizes.items():
            self.offsets[name] = self.size
            self.size += len(kept[name]) if name in kept else size
            self.ends[name] = self.size

    def nodes(self, name: str, keys: Array) -> Array:
        """The node of each atom. The key -1 is of no atom, and so false."""
        if name not in self.kept:
            return np.where(keys < 0, FALSE, keys + self.offsets[name])
        if name not in self._nodes:
            self._nodes[name] = np.full(self.sizes[name] + 1, FALSE, np.int32)
            self._nodes[name][self.kept[name]] = np.arange(self.offsets[name], self.ends[name])
        return self._nodes[name][keys].astype(np.intp)

    def keys(self, name: str) -> Array:
        """The key of each of a predicate's nodes."""
        return self.kept[name] if name in self.kept else np.arange(self.sizes[name])

    def by_node(self, name: str, by_key: Array) -> Array:
        return by_key[self.kept[name]] if name in self.kept else by_key

    def by_key(self, name: str, by_node: Array) -> Array:
        if name not in self.kept:
            return by_node
        values = np.zeros(self.sizes[name], by_node.dtype)
        values[self.kept[name]] = by_node
        return values
