"""Benchmarks and build scripts."""
