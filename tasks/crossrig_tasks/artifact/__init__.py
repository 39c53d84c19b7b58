"""Fetching, importing and compiling models."""
