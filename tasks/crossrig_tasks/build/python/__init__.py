"""`uses: python`, and the venv that a package's Python tasks share."""
