"""`crossrig init`: finding a repository's projects, and writing its first configuration."""
