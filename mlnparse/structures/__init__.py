"""Sums over chains and trees, in NumPy alone, for both the scorers and the engine."""
