"""Programs with known slowdowns, a noisy neighbour, and a log of trials."""
