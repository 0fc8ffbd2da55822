"""What all services stand on: database, bus, HTTP and the runner.

Begin at `runtime`, which a process gives each of its services.

state       `database`, `schema`, `migrations`, `purging`, `leases`
messages    `bus`, on `transport`; `rpc` for agents
background  `loop`, and the `lookout` that lets idle ones rest
watching    `liveness`, `health`, `metrics`, `systemd`
"""
