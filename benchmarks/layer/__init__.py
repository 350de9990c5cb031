"""Measurements of the PyTorch layer."""
