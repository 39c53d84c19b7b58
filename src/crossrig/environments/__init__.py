"""Building venvs from recipes, and keeping the lock of images up to date."""
