"""Published results: their store, and what is read from them."""
