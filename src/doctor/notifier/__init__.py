"""Alarms, as Aodh has them, and the webhooks that they send."""
