"""Finding files and knowing their contents."""
