"""Everything that crossrig asks of git."""
