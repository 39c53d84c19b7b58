"""Training small models on each back end, and comparing every step with JAX's."""
