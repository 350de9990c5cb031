"""Grounding, the ILP, its solvers, and the questions and learning built on them."""
