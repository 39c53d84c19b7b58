"""Toolchains: the compilers and runtimes for models, behind one interface."""
