"""Interfaces and hardware types that make Ironic wait, and share servers.

Begin at `network`, whose interfaces wait through `gate` and `waiter`.
"""
