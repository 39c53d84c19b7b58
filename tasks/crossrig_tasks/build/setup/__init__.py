"""What a declared task is given before its command runs: compilers, flags, and its dependencies' files."""
