"""The part of `crossrig run --audit` that records a task."""
