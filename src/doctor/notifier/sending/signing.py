"""Signatures in the Standard Webhooks scheme. No I/O."""

import base64
import hmac
import secrets
from datetime import datetime
from typing import NamedTuple

_PREFIX = 'whsec_'


class Keys(NamedTuple):
    """A project's secret, and for a while the one that it replaced."""

    secret: str
    old_secret: str | None = None
    old_secret_until: datetime | None = None

    def valid_at(self, now: datetime) -> list[str]:
        until = self.old_secret_until
        if self.old_secret and until and now < until:
            return [self.secret, self.old_secret]
        return [self.secret]


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def headers(keys: Keys, id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    signed = f'{id}.{timestamp}.'.encode() + body
    signatures = (_sign(secret, signed) for secret in keys.valid_at(now))
    return {
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': ' '.join(signatures),
    }


def _sign(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    digest = hmac.digest(key, content, 'sha256')
    return f'v1,{base64.b64encode(digest).decode()}'
