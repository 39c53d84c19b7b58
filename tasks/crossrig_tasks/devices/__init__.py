"""A workspace's devices: declaring, finding and leasing them, and sending tasks to them."""
