"""Doctor's own watch on the hosts, by ICMP and TCP."""
