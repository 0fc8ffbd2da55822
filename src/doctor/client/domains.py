"""Fault domains. A domain is given by its name, in any case, or its id."""

from collections.abc import Sequence

from doctor.client.connection import (
    Connection,
    Json,
    fits_a_path,
    host_path,
    segment,
)
from doctor.client.errors import not_found

_DOMAINS = '/v1/domains'


class DomainCalls(Connection):
    def domains(
        self, *, kind: str | None = None, limit: int | None = None
    ) -> list[Json]:
        return self._api.collect(_DOMAINS, 'name', limit, kind=kind)

    def domain(self, domain: str) -> Json:
        return self._api.call('GET', self._domain_path(domain))

    def create_domain(
        self, name: str, kind: str = 'other', hosts: Sequence[str] = ()
    ) -> Json:
        body = {'name': name, 'kind': kind, 'hosts': list(hosts)}
        return self._api.call('POST', _DOMAINS, json=body)

    def adopt_domain(
        self, aggregate: str, kind: str = 'other', name: str | None = None
    ) -> Json:
        """Follow Nova's aggregate of this name or id, or any by its UUID."""
        body = {'aggregate': aggregate, 'kind': kind, 'name': name}
        return self._api.call('POST', _DOMAINS, json=body)

    def delete_domain(self, domain: str) -> None:
        self._api.delete(self._domain_path(domain))

    def add_to_domain(self, domain: str, host: str) -> Json:
        return self._api.call('PUT', self._member_path(domain, host))

    def remove_from_domain(self, domain: str, host: str) -> Json:
        return self._api.call('DELETE', self._member_path(domain, host))

    def host_domains(self, host: str) -> Json:
        """Its `domains`, and their `resource_provider_generation`."""
        return self._api.call('GET', f'{host_path(host)}/domains')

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
        return self._api.call('PUT', f'{host_path(host)}/domains', json=body)

    def _domain_path(self, domain: str) -> str:
        if fits_a_path(domain):
            return f'{_DOMAINS}/{segment("domain", domain)}'
        for found in self._api.collect(_DOMAINS, 'name', 1, name=domain):
            return f'{_DOMAINS}/{found["id"]}'
        raise not_found('domain', domain)

    def _member_path(self, domain: str, host: str) -> str:
        return self._domain_path(domain) + host_path(host).removeprefix('/v1')
