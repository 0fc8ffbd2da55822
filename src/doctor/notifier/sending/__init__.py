"""Webhooks, from stored deliveries to their receivers.

Begin at `dispatcher`. A `delivery` waits in one of the `lines`, which keep the
order. Once due, it gets a connection from the `pool`, the `sender` makes one
attempt, and the `store` records what came of it.
"""
