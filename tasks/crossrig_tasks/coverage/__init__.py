"""`crossrig coverage`: measuring what the tests execute, and reporting it."""
