"""`crossrig compare`: judging results that were measured at different times."""
