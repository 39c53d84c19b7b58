"""Command-line options that several commands share, those of plugins too."""
