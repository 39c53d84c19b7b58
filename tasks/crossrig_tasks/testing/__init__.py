"""Task types that run tests."""
