"""A cache that machines share: on a server, or carried in a bundle."""
