"""What `registry.yaml` says is to be measured, and the ids of its series."""
