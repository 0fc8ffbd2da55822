"""Interfaces and hardware types that make Ironic wait, and share servers."""
