"""The docker executor. Only this package imports docker-py, which is slow to import."""
