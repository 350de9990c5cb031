"""From a sentence graph to a score and feedback."""
