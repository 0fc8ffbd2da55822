"""Faults that open under a silence are recorded, and nothing more.

Begin at `queries`. Operators make silences through `api`, and maintenance
sessions through `suspensions`.
"""
