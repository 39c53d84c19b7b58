"""A whole run: the engine, with the adapters through which plugins' coordinators and clusters take part."""
