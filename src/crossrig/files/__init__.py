"""Files: their digests, patterns, locks and atomic writes."""
