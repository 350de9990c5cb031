"""Many documents: in order, in parallel, resumably."""
