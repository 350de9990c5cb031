"""The tasks, which join text, scorers and rules; loading, training and evaluating their models."""
