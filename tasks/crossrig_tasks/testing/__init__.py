"""Checking that what was compiled is right."""
