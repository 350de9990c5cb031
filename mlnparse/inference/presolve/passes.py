"""The compiler's passes by name, in the order in which they run. Each is exact, so any may be left out."""

from dataclasses import dataclass, field

PASSES = {
    # Known algorithms, on the part of the problem that they cover: combinatorial/
    "viterbi": "a chain of labels, with any small counts in its states",
    "decomposer": "items that share one structure, solved together as arrays",
    "max-product": "a forest of labels",
    "minimum cut": "true-or-false atoms whose rules all favour agreement",
    "assignment": "a matching",
    "arborescence": "one head each, and no cycle",
    # Before grounding: presolve/
    "label classes": "labels that a rule reads only through a shared class are summed by class",
    "tables": "rules over a few labelled items become tables of joint values",
    "successors": "members with no member between them are the edges of a path",
    "unfolding": "a quantifier that only hard rules object to is written in its place",
    "closures": "an unscored transitive closure that only forbids cycles becomes ACYCLIC",
    "local rules": "hard rules that compare small counts become truth tables",
    "dual fixing": "atoms that cannot pay are false, and nothing is grounded for them",
    "propagation": "atoms that need one of some false atoms are false too",
    "demand": "quantifiers and definitions are grounded only where a rule reads them",
    # On the integer program: ilp/
    "equivalences": "atoms that imply each other share a column",
    "products": "conjunctions of exclusive atoms with a common atom share one row",
    "dominance": "of exclusive atoms that no rule tells apart, only the best is kept",
    "safe labels": "a label that scores less than one which no rule forbids is dropped",
    "resolution": "an atom that needs one of several others cannot count on those forbidden with it",
    "priced gates": "a gate that costs something has its rows from the start",
    "gate rules": "where an atom needs a quantifier or a count, the row is there from the start",
    "polarity": "a gate gets no row that only pushes it the way that it pays",
    "transitions": "two labels that allow few pairs are tied by a flow over those pairs",
    "summed rows": "penalties that differ in one of some exclusive atoms share a row",
    "cliques": "pairwise exclusions are joined into cliques",
    "clusters": "against cycles, a choice that brings several edges counts once",
    "onward paths": "where an edge needs a next edge, a path must leave every set that it starts in",
    "knapsacks": "a bound on a sum gets the facets of its convex hull",
    "ladders": "gates that compare one sum with several thresholds get their convex hull",
    "switches": "a bounded sum whose inputs all need one atom is bounded by a multiple of that atom",
    "possible cells": "a table's cell earns nothing if an atom of it is false, or two exclude each other",
    "beam": "the points that lose little at the LP's prices are listed as arrays",
    "gomory": "a sum of rows that holds an atom at a fraction is rounded",
    "hubs": "an atom that ties many parts together is decided first",
    "kernel": "the columns of least reduced cost are searched first",
    "components": "independent parts are searched separately",
    "enumeration": "tiny parts are enumerated together",
}


@dataclass
class Passes:
    """Which passes may run in a solve, and which did something."""

    skipped: frozenset[str] = frozenset()
    fired: set[str] = field(default_factory=set)

    def allows(self, name: str) -> bool:
        return name not in self.skipped

    def note(self, name: str, did_something: bool = True) -> None:
        if did_something:
            self.fired.add(name)
