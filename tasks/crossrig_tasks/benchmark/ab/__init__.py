"""`crossrig ab`: measuring two sides in randomly ordered pairs."""
