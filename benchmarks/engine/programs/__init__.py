"""Classic problems, each as a rule file and as hand-written peers: python -m benchmarks.engine.programs."""
