"""Reading the workspace's YAML files and recipes, with errors that name the file and the line."""
