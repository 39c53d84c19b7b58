"""The local cache: a store of blobs, and the entries that name them."""
