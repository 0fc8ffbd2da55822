"""Entry points. Wiring only."""
