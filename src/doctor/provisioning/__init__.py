"""Holding ports and bare-metal nodes back until they are really ready."""
