"""Logistic and neural scorers of units and pairs."""
