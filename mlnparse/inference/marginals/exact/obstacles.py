"""Says which rules keep a component from being summed exactly."""

from mlnparse.inference.grounding.arrays import Array, nodes_of
from mlnparse.inference.marginals.exact.forests import heads_of
from mlnparse.inference.marginals.exact.tables import Tables
from mlnparse.inference.marginals.exact.variables import MIXED

_LISTED = 5


def obstacle(tables: Tables, homes: Array, label: int) -> str:
    """For the component with this label, given a variable that each node depends on."""
    network, inside = tables.features.network, tables.labels[homes] == label
    graphs = [graph for graph in tables.graphs if (tables.labels[graph.owners] == label).any()]
    names = [network.compiled.rules[graph.rule].name for graph in graphs]
    if graphs and (graphs[0].output.variable or not heads_of(graphs[0])):
        return (
            f"{names[0]} is summed only if it is hard, and a hard rule allows each constant at most one head"
        )
    ties = names[1:] + _ties(tables, homes.copy(), inside.copy())
    listed = ", ".join(ties[:_LISTED]) + ", ..." * (len(ties) > _LISTED)
    if graphs:
        return (
            f"beside {names[0]}, rules may tie different heads together only to allow one root; see {listed}"
        )
    atoms = inside[: network.base].nonzero()[0]
    return f"{len(atoms):,} atoms, such as {network.written(atoms[0])}, are tied too closely by {listed}"


def _ties(tables: Tables, homes: Array, inside: Array) -> list[str]:
    """The rules and the scores that read several of the component's variables at once."""
    features, variables = tables.features, tables.variables
    spanning = variables.cut.copy()
    for layer in features.circuit.layers:
        nodes = nodes_of(layer.outputs)
        spanning[nodes] |= variables.of[nodes] == MIXED
        spanning[nodes[layer.gates[spanning[nodes_of(layer.inputs)]]]] = True
    # A gate that a hard rule decides has no variable, so its inputs tell what it ties.
    for layer in features.network.circuit.layers:
        nodes, inputs = nodes_of(layer.outputs), nodes_of(layer.inputs)
        decided = (homes[nodes] == 0)[layer.gates] & (homes[inputs] > 0)
        owners, inputs = nodes[layer.gates[decided]], inputs[decided]
        homes[owners] = homes[inputs]
        spanning[owners[(homes[owners] != homes[inputs]) | spanning[inputs]]] = True
        inside[owners[inside[inputs]]] = True
    names = []
    for rule, literals in features.by_rule:
        nodes = nodes_of(literals)
        several = ((homes[nodes] != homes[nodes].max(0)) & (homes[nodes] > 0)) | spanning[nodes]
        if (several & inside[nodes]).any():
            names.append(features.network.compiled.rules[rule].name)
    for feature in features.soft:
        if feature.rule is None and (spanning & inside)[nodes_of(feature.literals)].any():
            names.append(f"the scores of {feature.source}")
    return list(dict.fromkeys(names))
