"""The engine against its peers: python -m benchmarks.engine --data DIR."""
