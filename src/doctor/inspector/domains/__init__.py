"""Racks, switches and power feeds, as aggregates in Placement.

Begin at `api`, which changes them through `lifecycle` and `membership`.
`refresh` follows what others change. A domain's fault is in `faults.folding`.
"""
