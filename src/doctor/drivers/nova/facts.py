"""Nova: what it is, rather than what it holds."""

import re
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from doctor.drivers.nova.base import NovaApi, calling_nova

# An endpoint may end in a project's id.
_PROJECT = re.compile(r'/[0-9a-f-]{32,36}$')


class Versions(NamedTuple):
    oldest: str
    newest: str

    def include(self, version: str) -> bool:
        return _parts(self.oldest) <= _parts(version) <= _parts(self.newest)


class NovaFacts(NovaApi):
    """Safe to share between threads. It only reads."""

    def versions(self) -> Versions:
        """The microversions; both are 2.0 at the endpoint that has none."""
        with calling_nova():
            endpoint = self._client.client.get_endpoint().rstrip('/')
            root = _PROJECT.sub('', endpoint)
            found = self._get(f'{root}/')['version']
            versions = found['min_version'] or '2.0', found['version'] or '2.0'
            return Versions(*sorted(versions, key=_parts))

    def now(self) -> datetime:
        """By the clock of the machine that answers, in whole seconds."""
        with calling_nova():
            reply, _ = self._client.client.get('/servers?limit=1')
            return parsedate_to_datetime(reply.headers['Date'])

    def try_admin_reads(self) -> None:
        """Raise unless policy shows every project's servers and moves."""
        with calling_nova():
            next(self._list_servers(None, limit='1'), None)
            self._get('/os-migrations', limit=1)

    def changed_since(self, moment: datetime) -> str | None:
        """The id of a server that was saved then or later."""
        query = {'changes-since': moment.isoformat(), 'all_tenants': '1'}
        with calling_nova():
            servers = self._get('/servers', limit=1, **query)['servers']
            return servers[0]['id'] if servers else None


def _parts(version: str) -> list[int]:
    return [int(part) for part in version.split('.')]
