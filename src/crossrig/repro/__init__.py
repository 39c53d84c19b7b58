"""Running again, from its commit, what a summary or a results file recorded."""
