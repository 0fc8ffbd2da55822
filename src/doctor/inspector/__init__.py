"""Turns reports into faults, tells the owners, and sets Nova right."""
