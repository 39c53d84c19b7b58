"""What `make` and `meson` share: a build that starts from a clean tree, and reuses its object files."""
