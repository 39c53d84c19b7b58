"""Records, events and the protocols that hooks name. Every other layer builds on these."""
