"""Models: fetching, importing, compiling, verifying and packing them."""
