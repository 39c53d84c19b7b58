"""`crossrig models add`: from a name, an address or a file to an entry of `registry.yaml`."""
