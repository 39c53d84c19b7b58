"""A target's compiled modules as one file, for a machine that has no compiler."""
