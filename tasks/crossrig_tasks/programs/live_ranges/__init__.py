"""The programs of the live-range encoder. Those that collect import only the standard library."""
