"""What Cargo tasks execute."""
