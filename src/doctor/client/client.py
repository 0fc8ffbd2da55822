"""Calls to both doors. Replies are plain dictionaries, as in OpenAPI."""

import contextlib
import itertools
import urllib.parse
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

from keystoneauth1 import exceptions, token_endpoint
from keystoneauth1.adapter import Adapter
from keystoneauth1.session import Session

# Service types in Keystone's catalog.
API_TYPE = 'fault-management'
MONITOR_TYPE = 'fault-monitor'

_TIMEOUT = 30
_PAGE = 1000

Json = dict[str, Any]
T = TypeVar('T')


class ClientError(Exception):
    """`status` and `code` are set when it was Doctor that refused."""

    def __init__(
        self, detail: str, status: int | None = None, code: str | None = None
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code


class Client:
    def __init__(
        self,
        session: Session,
        *,
        api_url: str | None = None,
        monitor_url: str | None = None,
        interface: str = 'public',
        region_name: str | None = None,
    ) -> None:
        def door(service_type: str, url: str | None) -> Adapter:
            return Adapter(
                session,
                service_type=service_type,
                endpoint_override=url,
                interface=interface,
                region_name=region_name,
            )

        self._api = door(API_TYPE, api_url)
        self._monitor = door(MONITOR_TYPE, monitor_url)
        self._timeout = session.timeout or _TIMEOUT

    @classmethod
    def for_monitor(cls, url: str, token: str) -> Self:
        """A client that can only report, and needs no Keystone."""
        return cls(Session(token_endpoint.Token(url, token)), monitor_url=url)

    def report(
        self,
        host: str,
        *,
        status: Literal['down', 'up'] = 'down',
        fenced: bool = False,
    ) -> Json:
        """Report a host. The reply's `outcome` says whether it counted."""
        event = {
            'time': datetime.now(UTC).isoformat(),
            'type': 'compute.host.down',
            'details': {'hostname': host, 'status': status, 'fenced': fenced},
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
        return self._list('reports', 'id', limit, host=host, outcome=outcome)

    def hosts(self, *, limit: int | None = None) -> list[Json]:
        return self._list('hosts', 'name', limit)

    def host(self, name: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/hosts/{_quoted(name)}')

    def faults(
        self,
        *,
        host: str | None = None,
        state: str | None = None,
        open: bool | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        return self._list(
            'faults', 'id', limit, host=host, state=state, open=open
        )

    def fault(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/faults/{_quoted(id)}')

    def confirm(self, fault_id: str, reason: str | None = None) -> Json:
        """Vouch that the fault's host is off."""
        path = f'/v1/faults/{_quoted(fault_id)}/confirm'
        return self._call(self._api, 'POST', path, json={'reason': reason})

    def clear(self, fault_id: str, reason: str | None = None) -> Json:
        path = f'/v1/faults/{_quoted(fault_id)}/clear'
        return self._call(self._api, 'POST', path, json={'reason': reason})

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
            'deliveries',
            'id',
            limit,
            alarm_id=alarm_id,
            resource_id=resource_id,
            fault_id=fault_id,
            state=state,
            all_projects=all_projects,
        )

    def delivery(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/deliveries/{_quoted(id)}')

    def replay(self, delivery_id: str) -> Json:
        """Queue a finished delivery again, with the same id."""
        path = f'/v1/deliveries/{_quoted(delivery_id)}/replay'
        return self._call(self._api, 'POST', path)

    def send_test(
        self, alarm_id: str, action: Literal['alarm', 'ok'] = 'alarm'
    ) -> list[Json]:
        """Queue a test for each of the alarm's actions of one kind."""
        path = f'/v1/alarms/{_quoted(alarm_id)}/test'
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

    def _list(
        self, kind: str, key: str, limit: int | None, **filters: object
    ) -> list[Json]:
        size = min(limit or _PAGE, _PAGE)

        def items() -> Iterator[Json]:
            query = {**filters, 'limit': size}
            while True:
                page = self._call(
                    self._api, 'GET', f'/v1/{kind}', params=query
                )
                yield from page[kind]
                if len(page[kind]) < size:
                    return
                query['marker'] = page[kind][-1][key]

        return list(itertools.islice(items(), limit))

    def _call(
        self, door: Adapter, method: str, path: str, **rest: Any
    ) -> Json:
        return self._request(door, method, path, dict, **rest)

    def _request(
        self,
        door: Adapter,
        method: str,
        path: str,
        shape: type[T],
        **rest: Any,
    ) -> T:
        try:
            response = door.request(
                path, method, raise_exc=False, timeout=self._timeout, **rest
            )
        except exceptions.ClientException as error:
            raise ClientError(str(error)) from error
        with contextlib.suppress(ValueError, LookupError, TypeError):
            body: Any = response.json()
            if response.ok and isinstance(body, shape):
                return body
            if 'error_message' in body:  # on Aodh's routes
                detail = body['error_message']['faultstring']
                raise ClientError(detail, response.status_code)
            problem = body['errors'][0]
            raise ClientError(
                problem['detail'], problem['status'], problem['code']
            )
        raise ClientError(
            f'{response.url} answered {response.status_code}, and not as '
            'Doctor does; check the endpoint'
        )


def _quoted(text: str) -> str:
    return urllib.parse.quote(text, safe='')
