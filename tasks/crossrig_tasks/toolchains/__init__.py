"""Compilers and runtimes for models, behind one interface."""
