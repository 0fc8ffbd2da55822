"""Rebuilding the servers of a fenced host elsewhere."""
