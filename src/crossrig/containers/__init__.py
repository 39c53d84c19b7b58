"""Images and containers. Only this package imports docker-py, which is slow to import."""
