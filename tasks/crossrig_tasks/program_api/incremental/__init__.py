"""Caching tests one by one: a record of what each touched, and the choice of those that must run again."""
