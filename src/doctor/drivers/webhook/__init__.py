"""Posting to tenants' receivers. Begin at `client`."""

from doctor.drivers.webhook.client import (
    ForbiddenAddressError,
    WebhookError,
    Webhooks,
    literal_address,
    origin,
    parse_url,
)

__all__ = [
    'ForbiddenAddressError',
    'WebhookError',
    'Webhooks',
    'literal_address',
    'origin',
    'parse_url',
]
