"""The ports that a fault cuts off, and their data plane status.

Begin at `service`. `finder` works the ports out from the map, `wiring` and
`cuts`. `teller` tells their owners, and records a *cover* for each: one port
in one fault. `checker` then asks Neutron, and `marker` sets the status there,
and records a *mark*, so that it undoes only its own.
"""
