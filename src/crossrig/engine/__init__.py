"""The stages that each task goes through: resolve, look up, and then restore, or execute and store."""
