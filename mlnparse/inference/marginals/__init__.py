"""Each atom's probability, summed exactly or sampled."""
