"""Bazel's test protocol, and JUnit reports."""
