"""The tools that a task runs with."""
