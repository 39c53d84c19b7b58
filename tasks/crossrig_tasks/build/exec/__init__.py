"""`crossrig exec`."""
