"""Drills, as `doctor verify` sends them."""
