"""What an audited task executes."""
