"""The hooks, and finding who implements them."""
