"""`crossrig clean`: finding what crossrig has made in a workspace, and removing only that."""
