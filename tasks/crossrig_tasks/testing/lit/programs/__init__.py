"""What lit tasks execute."""
