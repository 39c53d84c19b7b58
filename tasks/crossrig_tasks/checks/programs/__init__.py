"""What the format and lint checks execute."""
