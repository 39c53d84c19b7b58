"""The first release's import path for toolchains."""
