"""What has changed, and which tasks that affects."""
