"""A stranger's plugins, written against the first release."""
