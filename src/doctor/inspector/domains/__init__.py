"""Racks, switches and power feeds, as aggregates in Placement."""
