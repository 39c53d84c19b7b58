"""The content-addressed store, and moving outputs in and out of it."""
