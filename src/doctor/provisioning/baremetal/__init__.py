"""Bare-metal nodes that wait for their Neutron ports.

Begin at `wait`, which asks `handlers` whether a wait is over. Ironic starts
one through `api`, events come through `door` and `intake`, and the `watcher`
looks at Neutron and ends it.
"""
