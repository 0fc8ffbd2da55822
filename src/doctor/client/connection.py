"""What all calls share: the two doors, and names that go into a path.

keystoneauth is imported only with the first connection, because it would
take half of the time of `doctor --help`.
"""

import urllib.parse
from typing import TYPE_CHECKING, Any, Self

from doctor.client.errors import Party, not_found

if TYPE_CHECKING:
    from keystoneauth1.session import Session

# Service types in Keystone's catalog.
API_TYPE = 'fault-management'
MONITOR_TYPE = 'fault-monitor'

TIMEOUT = 30  # seconds, unless the session has its own

Json = dict[str, Any]


class Connection:
    def __init__(
        self,
        session: 'Session',
        *,
        api_url: str | None = None,
        monitor_url: str | None = None,
        interface: str | list[str] = 'public',
        region_name: str | None = None,
    ) -> None:
        from keystoneauth1.adapter import Adapter

        from doctor.client.door import Door

        def door(name: Party, service_type: str, url: str | None) -> Door:
            adapter = Adapter(
                session,
                service_type=service_type,
                endpoint_override=url,
                interface=interface,
                region_name=region_name,
            )
            return Door(name, adapter)

        self._api = door('doctor-api', API_TYPE, api_url)
        self._monitor = door('doctor-monitor', MONITOR_TYPE, monitor_url)

    @classmethod
    def for_monitor(
        cls, url: str, token: str, cacert: str | None = None
    ) -> Self:
        """A client that can only report, and needs no Keystone."""
        from keystoneauth1.session import Session
        from keystoneauth1.token_endpoint import Token

        return cls(
            Session(Token(url, token), verify=cacert or True), monitor_url=url
        )


def fits_a_path(name: str) -> bool:
    """Even when quoted, the others would lead to another route."""
    return '/' not in name and name.strip() not in ('', '.', '..')


def segment(what: str, name: str) -> str:
    if not fits_a_path(name):
        raise not_found(what, name)
    return urllib.parse.quote(name.strip(), safe='')


def host_path(host: str) -> str:
    return f'/v1/hosts/{segment("compute host called", host)}'
