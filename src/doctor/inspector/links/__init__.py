"""The ports that a fault cuts off, and their data plane status."""
