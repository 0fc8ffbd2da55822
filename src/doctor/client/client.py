"""Calls to both doors. Replies are plain dictionaries, as in OpenAPI."""

from datetime import UTC, datetime
from typing import Literal

from doctor.client.baremetal import BaremetalCalls
from doctor.client.blocks import BlockCalls
from doctor.client.connection import ClientError, Json, quoted
from doctor.client.domains import DomainCalls
from doctor.client.drills import DrillCalls
from doctor.client.maintenance import MaintenanceCalls
from doctor.client.ports import PortCalls
from doctor.client.recovery import RecoveryCalls


class Client(
    BaremetalCalls,
    BlockCalls,
    DomainCalls,
    DrillCalls,
    MaintenanceCalls,
    PortCalls,
    RecoveryCalls,
):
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
        reply = self._call(self._monitor, 'POST', '/v1/events', json=event)
        return dict(reply['reports'][0])

    def reports(
        self,
        *,
        host: str | None = None,
        outcome: str | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        return self._list(
            '/v1/reports', 'id', limit, host=host, outcome=outcome
        )

    def hosts(self, *, limit: int | None = None) -> list[Json]:
        return self._list('/v1/hosts', 'name', limit)

    def host(self, name: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/hosts/{quoted(name)}')

    def enrol(self, host: str, serial: str | None = None) -> Json:
        """Trust the serial number that the host's BMC gives now."""
        path = f'/v1/hosts/{quoted(host)}/enrol'
        return self._call(self._api, 'POST', path, json={'serial': serial})

    def rehearse(self, name: str, scope: str | None = None) -> Json:
        """What the failure of a host or a domain would bring."""
        query = {'name': name, 'scope': scope}
        return self._call(self._api, 'GET', '/v1/rehearsal', params=query)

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
        return self._list('/v1/faults', 'id', limit, **filters)

    def fault(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/faults/{quoted(id)}')

    def confirm(self, fault_id: str, reason: str | None = None) -> Json:
        """Vouch that the fault's host is off."""
        path = f'/v1/faults/{quoted(fault_id)}/confirm'
        return self._call(self._api, 'POST', path, json={'reason': reason})

    def clear(self, fault_id: str, reason: str | None = None) -> Json:
        path = f'/v1/faults/{quoted(fault_id)}/clear'
        return self._call(self._api, 'POST', path, json={'reason': reason})

    def silences(
        self, *, expired: bool = False, limit: int | None = None
    ) -> list[Json]:
        return self._list('/v1/silences', 'id', limit, expired=expired)

    def silence(
        self,
        reason: str,
        duration: float,
        *,
        host: str | None = None,
        domain: str | None = None,
        type: str | None = None,
    ) -> Json:
        """Silence new faults that fit all that is named, for some seconds."""
        body = {'host': host, 'domain': domain, 'type': type}
        bounds = {'reason': reason, 'duration': duration}
        return self._call(
            self._api, 'POST', '/v1/silences', json=body | bounds
        )

    def end_silence(self, id: str) -> None:
        self._delete(f'/v1/silences/{quoted(id)}')

    def deliveries(
        self,
        *,
        alarm_id: str | None = None,
        resource_id: str | None = None,
        fault_id: str | None = None,
        state: str | None = None,
        all_projects: bool = False,
        limit: int | None = None,
    ) -> list[Json]:
        return self._list(
            '/v1/deliveries',
            'id',
            limit,
            alarm_id=alarm_id,
            resource_id=resource_id,
            fault_id=fault_id,
            state=state,
            all_projects=all_projects,
        )

    def delivery(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/deliveries/{quoted(id)}')

    def replay(self, delivery_id: str) -> Json:
        """Queue a finished delivery again, with the same id."""
        path = f'/v1/deliveries/{quoted(delivery_id)}/replay'
        return self._call(self._api, 'POST', path)

    def send_test(
        self, alarm_id: str, action: Literal['alarm', 'ok'] = 'alarm'
    ) -> list[Json]:
        """Queue a test for each of the alarm's actions of one kind."""
        path = f'/v1/alarms/{quoted(alarm_id)}/test'
        reply = self._call(self._api, 'POST', path, json={'action': action})
        return list(reply['deliveries'])

    def find_alarm(self, id_or_name: str) -> Json:
        """Alarms are otherwise left to Aodh's client."""
        keys = ('alarm_id', 'name')
        either = {'or': [{'=': {key: id_or_name}} for key in keys]}
        query = {'filter': either, 'limit': 2}
        found = self._request(
            self._api, 'POST', '/v2/query/alarms', list, json=query
        )
        if len(found) == 1:
            return dict(found[0])
        if found:
            raise ClientError(
                f'several alarms are called {id_or_name!r}; use an id'
            )
        raise ClientError(f'no alarm has the id or name {id_or_name!r}')

    def signing_secret(self) -> Json:
        return self._call(self._api, 'GET', '/v1/signing-secret')

    def rotate_signing_secret(self, overlap: int | None = None) -> Json:
        """The old secret signs too for `overlap` seconds, by default a day."""
        body = {} if overlap is None else {'overlap': overlap}
        path = '/v1/signing-secret/rotate'
        return self._call(self._api, 'POST', path, json=body)
