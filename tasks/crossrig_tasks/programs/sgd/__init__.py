"""The programs that train on a target and compare it with JAX."""
