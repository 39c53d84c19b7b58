"""Task types that build."""
