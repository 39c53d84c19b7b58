"""Reaching a device. The runner and task programs both use this, so it imports only the standard library."""
