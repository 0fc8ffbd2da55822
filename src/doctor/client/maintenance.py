"""Maintenance: sessions for administrators, and windows for projects."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from doctor.client.connection import (
    Connection,
    Json,
    segment,
)
from doctor.client.errors import not_found

_ROOT = '/v1/maintenance'


class MaintenanceCalls(Connection):
    def create_maintenance(
        self,
        hosts: Sequence[str] = (),
        *,
        maintenance_at: datetime | str | None = None,
        **terms: object,
    ) -> Json:
        """`terms` are the other fields of the route. None is the default."""
        if isinstance(maintenance_at, datetime):
            maintenance_at = maintenance_at.isoformat()
        body = {'hosts': hosts, 'maintenance_at': maintenance_at, **terms}
        given = {k: v for k, v in body.items() if v is not None}
        return self._api.call('POST', _ROOT, json=given)

    def maintenance_sessions(
        self, *, open: bool = False, limit: int | None = None
    ) -> list[Json]:
        return self._api.collect(
            _ROOT, 'session_id', limit, 'sessions', open=open
        )

    def maintenance(self, session_id: str) -> Json:
        return self._api.call('GET', _path(session_id))

    def maintenance_hosts(self, session_id: str) -> list[Json]:
        return self._api.collect(f'{_path(session_id)}/hosts', 'host', None)

    def maintenance_timeline(
        self, session_id: str, after: int = 0
    ) -> list[Json]:
        """`after` is the id of the last entry that is not wanted."""
        path = f'{_path(session_id)}/timeline'
        return self._api.collect(path, 'id', None, marker=after)

    def maintenance_done(
        self, session_id: str, hosts: Sequence[str] = ()
    ) -> Json:
        path = f'{_path(session_id)}/done'
        return self._api.call('POST', path, json={'hosts': hosts})

    def resume_maintenance(self, session_id: str) -> Json:
        return self._api.call('POST', f'{_path(session_id)}/resume')

    def cancel_maintenance(
        self, session_id: str, reason: str = '', *, force: bool = False
    ) -> Json:
        path = f'{_path(session_id)}/cancel'
        body = {'reason': reason, 'force': force}
        return self._api.call('POST', path, json=body)

    def maintenance_windows(
        self,
        session_id: str | None = None,
        *,
        open: bool = False,
        limit: int | None = None,
    ) -> list[Json]:
        """What the caller's project has been told, newest first."""
        path = f'{_ROOT}/windows'
        return self._api.collect(
            path, 'window_id', limit, session_id=session_id, open=open
        )

    def maintenance_window(
        self, session_id: str, window_id: str | None = None
    ) -> Json:
        path = self._own_path(session_id, window_id)
        return self._api.call('GET', path)

    def agree_to_maintenance(
        self,
        session_id: str,
        window_id: str | None = None,
        *,
        actions: Mapping[str, str] | None = None,
        otherwise: str | None = None,
    ) -> Json:
        """`actions` are by server; others get `otherwise`, or the default."""
        body = {
            'state': 'ACK_PLANNED_MAINTENANCE',
            'instance_actions': dict(actions or {}),
            'instance_action': otherwise,
        }
        path = self._own_path(session_id, window_id)
        return self._api.call('PUT', path, json=body)

    def refuse_maintenance(
        self, session_id: str, window_id: str | None = None, reason: str = ''
    ) -> Json:
        body = {'state': 'NACK_PLANNED_MAINTENANCE', 'reason': reason}
        path = self._own_path(session_id, window_id)
        return self._api.call('PUT', path, json=body)

    def _own_path(self, session_id: str, window_id: str | None) -> str:
        path = f'{_path(session_id)}/{self._api.project_id()}'
        if window_id:
            path += f'/{segment("maintenance window", window_id)}'
        return path


def _path(session_id: str) -> str:
    what = 'maintenance session'
    if session_id.strip() == 'windows':  # another route
        raise not_found(what, session_id)
    return f'{_ROOT}/{segment(what, session_id)}'
