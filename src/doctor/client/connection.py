"""Reaching both doors, and reading their replies and refusals."""

import contextlib
import itertools
import urllib.parse
from collections.abc import Iterator
from typing import Any, Self, TypeVar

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


class Connection:
    def __init__(
        self,
        session: Session,
        *,
        api_url: str | None = None,
        monitor_url: str | None = None,
        interface: str | list[str] = 'public',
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

    def _list(
        self,
        path: str,
        key: str,
        limit: int | None,
        listed_as: str = '',
        /,
        **filters: object,
    ) -> list[Json]:
        """The last word of `path` names the list; `key` is its marker."""
        kind = listed_as or path.rpartition('/')[2]
        size = min(limit or _PAGE, _PAGE)

        def items() -> Iterator[Json]:
            query = {**filters, 'limit': size}
            while True:
                page = self._call(self._api, 'GET', path, params=query)
                yield from page[kind]
                if len(page[kind]) < size:
                    return
                query['marker'] = page[kind][-1][key]

        return list(itertools.islice(items(), limit))

    def _project_id(self) -> str:
        try:
            project_id = self._api.get_project_id()
        except exceptions.ClientException as error:
            raise ClientError(str(error)) from error
        if not project_id:
            raise ClientError('this needs a login that is scoped to a project')
        return project_id

    def _delete(self, path: str, /, **query: object) -> None:
        self._call(self._api, 'DELETE', path, params=query)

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
        rest.setdefault('timeout', self._timeout)
        try:
            response = door.request(path, method, raise_exc=False, **rest)
        except exceptions.ClientException as error:
            raise ClientError(str(error)) from error
        with contextlib.suppress(ValueError, LookupError, TypeError):
            body: Any = {} if response.status_code == 204 else response.json()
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


def quoted(text: str) -> str:
    return urllib.parse.quote(text, safe='')
