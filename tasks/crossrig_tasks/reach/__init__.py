"""The first release's import paths for reaching a device."""
