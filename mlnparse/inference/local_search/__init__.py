"""Small changes to a world: their effects, repair and hill climbing."""
