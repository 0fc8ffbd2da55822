"""Hosts, servers, ports and domains: what every service may know.

Begin at `model`, and at `subjects` for what a fault can be about. The
inspector keeps `server_map` and `port_map` in memory, and writes a copy of the
first through `store`. The others read `queries` and `domains`.
"""
