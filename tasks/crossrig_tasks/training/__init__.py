"""The training jobs: SGD on every back end, and the live-range encoder."""
