"""Starting built programs on their device, under another program, or in a debugger."""
