"""Passes that read a problem's structure from the form of its rules, before its circuit is grounded."""
