"""Silences."""

from datetime import datetime

from doctor.client.connection import Connection, Json, segment


class SilenceCalls(Connection):
    def silences(
        self, *, expired: bool = False, limit: int | None = None
    ) -> list[Json]:
        return self._api.collect('/v1/silences', 'id', limit, expired=expired)

    def silence(
        self,
        reason: str,
        duration: float | None = None,
        *,
        expires_at: datetime | None = None,
        host: str | None = None,
        domain: str | None = None,
        type: str | None = None,
    ) -> Json:
        """Silence new faults that fit all that is named, for a time.

        Give either `duration`, in seconds, or `expires_at`.
        """
        body = {'host': host, 'domain': domain, 'type': type}
        bounds = {
            'reason': reason,
            'duration': duration,
            'expires_at': expires_at and expires_at.isoformat(),
        }
        return self._api.call('POST', '/v1/silences', json=body | bounds)

    def end_silence(self, id: str) -> None:
        self._api.delete(f'/v1/silences/{segment("silence", id)}')
