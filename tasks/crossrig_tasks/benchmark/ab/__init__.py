"""`crossrig ab`: measuring two sides in turns or at once."""
