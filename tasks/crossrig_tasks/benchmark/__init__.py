"""Taking samples, and reporting them."""
