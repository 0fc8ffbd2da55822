"""Filling the inventory from the cloud, so that a fault need not ask.

Begin at `tracker`, for hosts and servers. Ports have theirs in `links`.
"""
