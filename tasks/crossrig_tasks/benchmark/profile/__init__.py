"""Profiles: recording them, finding what accounts for a change, and flame graphs."""
