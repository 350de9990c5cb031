"""The integer program of a ground network, and branch and cut on it."""
