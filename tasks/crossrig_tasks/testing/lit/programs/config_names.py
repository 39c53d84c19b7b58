"""The names of the files that make a folder a lit suite."""

CONFIGS = ("lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg")
TEMPLATES = tuple(f"{name}.in" for name in CONFIGS)
"""From which a build generates one."""
