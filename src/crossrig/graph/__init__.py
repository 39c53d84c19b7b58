"""From the configuration to a graph of tasks; selecting tasks, and finding their inputs."""
