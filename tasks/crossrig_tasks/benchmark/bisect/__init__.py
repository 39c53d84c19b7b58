"""`crossrig bisect`: finding the commit behind a regression."""
