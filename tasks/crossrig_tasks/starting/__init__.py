"""Starting a workspace."""
