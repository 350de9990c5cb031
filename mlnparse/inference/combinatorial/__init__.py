"""Known algorithms, used wherever a problem, or all of it but some penalties, has their form."""
