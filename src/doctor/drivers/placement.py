"""Placement: resource providers, their aggregates and what they have free."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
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
# The first in which candidates can leave out disabled hosts.
CANDIDATES_MICROVERSION = '1.35'

Resources = Mapping[str, int]  # by class, such as VCPU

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

    def list_free(
        self, needs: Resources, limit: int | None = None
    ) -> dict[str, Resources]:
        """What the compute nodes that could meet `needs` have free, by id.

        Hosts that are down are among them, even if they are disabled.
        """
        query = {
            'resources': ','.join(f'{k}:{n}' for k, n in needs.items() if n),
            'root_required': '!COMPUTE_STATUS_DISABLED',
            'limit': limit,
        }
        free: dict[str, Counter[str]] = defaultdict(Counter)
        with calling('Placement'):
            reply = self._adapter.get(
                '/allocation_candidates',
                params=query,
                microversion=CANDIDATES_MICROVERSION,
            )
            for summary in _read(reply)['provider_summaries'].values():
                tree = free[summary['root_provider_uuid']]
                for kind, amounts in summary['resources'].items():
                    tree[kind] += max(amounts['capacity'] - amounts['used'], 0)
        return {id: tree for id, tree in free.items() if 'MEMORY_MB' in tree}

    def held_by(self, consumer_id: str) -> dict[str, Resources]:
        """What a server holds, by provider."""
        return self._allocations(f'/allocations/{consumer_id}')

    def held_on(self, provider_id: str) -> dict[str, Resources]:
        """What is held on a provider, by server or migration."""
        return self._allocations(
            f'/resource_providers/{provider_id}/allocations'
        )

    def _allocations(self, path: str) -> dict[str, Resources]:
        with calling('Placement'):
            found = _read(self._adapter.get(path))['allocations']
            return {id: each['resources'] for id, each in found.items()}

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
