"""`uses: meson`."""
