"""One run: key each ready task, restore or execute it, and report."""
