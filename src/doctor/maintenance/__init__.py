"""Planned maintenance, agreed with the projects whose servers it touches."""
