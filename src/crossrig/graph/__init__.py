"""Tasks, labels, and the static graph that joins them."""
