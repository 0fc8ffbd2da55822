"""Fault domains. A domain is given by its name, in any case, or its id."""

from collections.abc import Sequence

from doctor.client.connection import ClientError, Connection, Json, quoted

_DOMAINS = '/v1/domains'


class DomainCalls(Connection):
    def domains(
        self, *, kind: str | None = None, limit: int | None = None
    ) -> list[Json]:
        return self._list(_DOMAINS, 'name', limit, kind=kind)

    def domain(self, domain: str) -> Json:
        return self._call(self._api, 'GET', self._domain_path(domain))

    def create_domain(
        self, name: str, kind: str = 'other', hosts: Sequence[str] = ()
    ) -> Json:
        body = {'name': name, 'kind': kind, 'hosts': list(hosts)}
        return self._call(self._api, 'POST', _DOMAINS, json=body)

    def adopt_domain(
        self, aggregate: str, kind: str = 'other', name: str | None = None
    ) -> Json:
        """Follow Nova's aggregate of this name or id, or any by its UUID."""
        body = {'aggregate': aggregate, 'kind': kind, 'name': name}
        return self._call(self._api, 'POST', _DOMAINS, json=body)

    def delete_domain(self, domain: str) -> None:
        self._delete(self._domain_path(domain))

    def add_to_domain(self, domain: str, host: str) -> Json:
        return self._call(self._api, 'PUT', self._member_path(domain, host))

    def remove_from_domain(self, domain: str, host: str) -> Json:
        return self._call(self._api, 'DELETE', self._member_path(domain, host))

    def host_domains(self, host: str) -> Json:
        """Its `domains`, and their `resource_provider_generation`."""
        return self._call(self._api, 'GET', _host_path(host))

    def set_host_domains(
        self,
        host: str,
        domains: Sequence[str],
        resource_provider_generation: int,
    ) -> Json:
        """Refused with 409 if the provider has changed since it was read."""
        body = {
            'domains': list(domains),
            'resource_provider_generation': resource_provider_generation,
        }
        return self._call(self._api, 'PUT', _host_path(host), json=body)

    def _domain_path(self, domain: str) -> str:
        if _fits_a_path(domain):
            return f'{_DOMAINS}/{quoted(domain)}'
        for found in self._list(_DOMAINS, 'name', 1, name=domain):
            return f'{_DOMAINS}/{found["id"]}'
        raise _not_found(f'there is no domain {domain!r}')

    def _member_path(self, domain: str, host: str) -> str:
        return f'{self._domain_path(domain)}/hosts/{_host_segment(host)}'


def _fits_a_path(text: str) -> bool:
    # Even when quoted, these would lead to another route.
    return '/' not in text and text not in ('', '.', '..')


def _host_segment(host: str) -> str:
    if not _fits_a_path(host):
        raise _not_found(f'Nova has no compute host called {host!r}')
    return quoted(host)


def _host_path(host: str) -> str:
    return f'/v1/hosts/{_host_segment(host)}/domains'


def _not_found(detail: str) -> ClientError:
    return ClientError(detail, 404, 'doctor.not_found')
