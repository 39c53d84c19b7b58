"""Reading YAML into typed records, with errors that name the file and the line."""
