"""Doctor's own watch on the hosts, by ICMP and TCP.

Begin at `service`. `planner` finds the addresses, and `prober` sends a round
to them. `watch` makes findings of it, by `health` for each host and `sight`
for the monitor itself. `reporter` stores those that are news.
"""
