"""What tasks execute. These run in a task's environment, where the runner is not installed."""
