"""The hooks, and finding the plugins that implement them."""
