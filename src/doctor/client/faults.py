"""Faults, the reports that witness them, and rehearsals of them."""

from datetime import UTC, datetime
from typing import Literal

from doctor.client.connection import Connection, Json, segment


class FaultCalls(Connection):
    def report(
        self,
        host: str | None = None,
        *,
        status: Literal['down', 'suspected', 'up'] = 'down',
        fenced: bool = False,
        type: str = 'compute.host.down',
        **details: object,
    ) -> Json:
        """The reply's `outcome` says whether the report counted."""
        details |= {'hostname': host, 'status': status, 'fenced': fenced}
        event = {
            'time': datetime.now(UTC).isoformat(),
            'type': type,
            'details': details,
        }
        reply = self._monitor.call('POST', '/v1/events', json=event)
        return dict(reply['reports'][0])

    def reports(
        self,
        *,
        host: str | None = None,
        outcome: str | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        return self._api.collect(
            '/v1/reports', 'id', limit, host=host, outcome=outcome
        )

    def probes(self) -> list[Json]:
        """Each monitor that probes, with the hosts that do not answer it."""
        return list(self._api.call('GET', '/v1/probes')['probes'])

    def rehearse(self, name: str, scope: str | None = None) -> Json:
        """What the failure of a host or a domain would bring."""
        query = {'name': name, 'scope': scope}
        return self._api.call('GET', '/v1/rehearsal', params=query)

    def faults(
        self,
        *,
        host: str | None = None,
        state: str | None = None,
        open: bool | None = None,
        scope: str | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        filters = {'host': host, 'state': state, 'open': open, 'scope': scope}
        return self._api.collect('/v1/faults', 'id', limit, **filters)

    def fault(self, id: str) -> Json:
        return self._api.call('GET', f'/v1/faults/{segment("fault", id)}')

    def confirm(self, fault_id: str, reason: str | None = None) -> Json:
        """Vouch that the fault's host is off."""
        path = f'/v1/faults/{segment("fault", fault_id)}/confirm'
        return self._api.call('POST', path, json={'reason': reason})

    def clear(self, fault_id: str, reason: str | None = None) -> Json:
        path = f'/v1/faults/{segment("fault", fault_id)}/clear'
        return self._api.call('POST', path, json={'reason': reason})
