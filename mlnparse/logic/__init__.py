"""The rule language: grammar, syntax tree, checks and evidence."""
