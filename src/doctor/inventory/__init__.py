"""Hosts, their names and their servers: what every service may know."""
