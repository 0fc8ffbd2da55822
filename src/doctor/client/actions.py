"""Holding Doctor's actions back: the pause and the brake."""

from doctor.client.connection import (
    Connection,
    Json,
)


class ActionCalls(Connection):
    def actions(self) -> Json:
        """Whether actions are held, and for which hosts."""
        return self._api.call('GET', '/v1/actions')

    def action_log(self, *, limit: int | None = None) -> list[Json]:
        return self._api.collect('/v1/actions/log', 'id', limit)

    def pause_actions(self, reason: str | None = None) -> Json:
        return self._order('/v1/actions/pause', reason)

    def resume_actions(self, reason: str | None = None) -> Json:
        return self._order('/v1/actions/resume', reason)

    def release_brake(self, reason: str | None = None) -> Json:
        """Let Doctor act on the hosts that are down now."""
        return self._order('/v1/actions/release', reason)

    def _order(self, path: str, reason: str | None) -> Json:
        return self._api.call('POST', path, json={'reason': reason})
