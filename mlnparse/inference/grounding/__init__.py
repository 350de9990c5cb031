"""From rules and evidence to ground atoms, gates and groundings, as arrays."""
