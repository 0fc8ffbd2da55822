"""Alarms, as Aodh has them, and the webhooks that they send.

Begin at `service`, which wires the three stages: `events` turns news and
notifications into events, `evaluation` finds what these do to alarms, and
`sending` delivers the webhooks. `api` is served by doctor-api.
"""
