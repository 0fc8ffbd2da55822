"""Neutron's ports in the ledger.

Begin at `sync`, which has the `reader` look at held ports, and releases them.
`rules` says which blocks a port needs, and `following` gives them to its
entry. The `watcher` alarms on ports that are not held, and look `stuck`.
"""
