"""Holding Doctor's actions back, and bringing hosts back."""

from doctor.client.connection import Connection, Json, quoted


class RecoveryCalls(Connection):
    def actions(self) -> Json:
        """Whether actions are held, and for which hosts."""
        return self._call(self._api, 'GET', '/v1/actions')

    def action_log(self, *, limit: int | None = None) -> list[Json]:
        return self._list('/v1/actions/log', 'id', limit)

    def pause_actions(self, reason: str | None = None) -> Json:
        return self._order('/v1/actions/pause', reason)

    def resume_actions(self, reason: str | None = None) -> Json:
        return self._order('/v1/actions/resume', reason)

    def release_brake(self, reason: str | None = None) -> Json:
        """Let Doctor act on the hosts that are down now."""
        return self._order('/v1/actions/release', reason)

    def power_on(self, host: str, reason: str | None = None) -> Json:
        """Returns the host's fault, whose timeline shows how it goes."""
        return self._order(f'/v1/hosts/{quoted(host)}/power-on', reason)

    def take_back(self, host: str, reason: str | None = None) -> Json:
        """Returns the host's fault."""
        return self._order(f'/v1/hosts/{quoted(host)}/take-back', reason)

    def _order(self, path: str, reason: str | None) -> Json:
        return self._call(self._api, 'POST', path, json={'reason': reason})
