"""What the plugins' tasks execute."""
