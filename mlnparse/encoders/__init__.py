"""What a model folder says about its encoder, and running it."""
