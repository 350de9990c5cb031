"""The objectives that fit weights to labelled worlds."""
