"""The BMCs of the hosts: which there are, and whether to trust them."""
