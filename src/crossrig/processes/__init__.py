"""Starting commands on this machine, and leaving none of their processes behind."""
