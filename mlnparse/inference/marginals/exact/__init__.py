"""Exact sums over the possible worlds, planned once for a ground program and run on any batch of scores.

1. features.py grounds the rules, and propagation.py takes out what the hard rules decide.
2. variables.py joins atoms that exclude each other into many-valued variables.
3. tables.py writes every grounding as cells of a table over a few variables.
4. plan.py gives each connected component to chains.py, copies.py, forests.py, elimination.py or trellis.py.
"""
