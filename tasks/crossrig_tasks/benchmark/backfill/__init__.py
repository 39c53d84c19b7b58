"""Measuring past commits, to start a history."""
