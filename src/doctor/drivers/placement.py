"""Placement: resource providers and their aggregates."""

from collections.abc import Set
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from keystoneauth1.adapter import Adapter
from keystoneauth1.session import Session
from oslo_config import cfg
from requests import Response

from doctor.drivers.errors import RefusedError
from doctor.drivers.session import calling, endpoint_arguments, http_failure

# The first in which a write of aggregates checks the generation.
MICROVERSION = '1.19'

_SHARING = 'MISC_SHARES_VIA_AGGREGATE'


@dataclass(frozen=True)
class Provider:
    id: str
    name: str  # a compute node's is its hypervisor's


@dataclass(frozen=True)
class Aggregates:
    ids: frozenset[str]
    generation: int  # the provider's, when these were its aggregates


class Placement:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self._adapter = Adapter(
            session,
            service_type='placement',
            default_microversion=MICROVERSION,
            additional_headers={'Accept': 'application/json'},
            raise_exc=False,
            **endpoint_arguments(conf, 'placement'),
        )

    def find_provider(self, hypervisor_name: str) -> str | None:
        """Return the id of a compute node's provider, if it has one."""
        for provider in self._list_providers(name=hypervisor_name):
            if provider.name == hypervisor_name:
                return provider.id
        return None

    def list_members(self, aggregate_id: str) -> list[Provider]:
        return self._list_providers(member_of=aggregate_id)

    def is_sharing(self, provider_id: str) -> bool:
        """Whether it offers its inventory to all in its aggregates."""
        with calling('Placement'):
            path = f'/resource_providers/{provider_id}/traits'
            return _SHARING in _read(self._adapter.get(path))['traits']

    def get_aggregates(self, provider_id: str) -> Aggregates:
        with calling('Placement'):
            reply = self._adapter.get(_aggregates_path(provider_id))
            return _parse_aggregates(_read(reply))

    def replace_aggregates(
        self, provider_id: str, ids: Set[str], generation: int
    ) -> Aggregates:
        """Replace the whole set; refused with 409 if another write won."""
        body = {
            'aggregates': sorted(ids),
            'resource_provider_generation': generation,
        }
        with calling('Placement'):
            reply = self._adapter.put(_aggregates_path(provider_id), json=body)
            if _is_deadlock(reply):
                raise RefusedError(
                    'Placement undid the write in favour of another',
                    HTTPStatus.CONFLICT.value,
                )
            return _parse_aggregates(_read(reply))

    def _list_providers(self, **query: str) -> list[Provider]:
        with calling('Placement'):
            reply = self._adapter.get('/resource_providers', params=query)
            return [
                Provider(provider['uuid'], provider['name'])
                for provider in _read(reply)['resource_providers']
            ]


def _aggregates_path(provider_id: str) -> str:
    return f'/resource_providers/{provider_id}/aggregates'


def _is_deadlock(reply: Response) -> bool:
    # Writes that overlap can meet in Placement's database before either has
    # its generation checked. The one that is rolled back gets a plain 500.
    failed = reply.status_code == HTTPStatus.INTERNAL_SERVER_ERROR
    return failed and 'deadlock' in reply.text.lower()


def _read(reply: Response) -> Any:
    if reply.ok:
        return reply.json()
    try:
        detail = reply.json()['errors'][0]['detail']
    except (LookupError, TypeError, ValueError):
        detail = reply.text  # not Placement's own error: a proxy's, say
    raise http_failure('Placement', reply.status_code, detail)


def _parse_aggregates(body: dict[str, Any]) -> Aggregates:
    return Aggregates(
        frozenset(body['aggregates']), body['resource_provider_generation']
    )
