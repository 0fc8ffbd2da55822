"""Nova's host aggregates, which Doctor only reads."""

from dataclasses import dataclass

from doctor.drivers.nova.base import NovaApi, calling_nova


@dataclass(frozen=True)
class NovaAggregate:
    id: int
    uuid: str  # what Placement knows it by
    name: str
    hosts: frozenset[str]


class NovaAggregates(NovaApi):
    """Safe to share between threads."""

    def list_all(self) -> list[NovaAggregate]:
        with calling_nova():
            return [
                NovaAggregate(
                    a['id'], a['uuid'], a['name'], frozenset(a['hosts'])
                )
                for a in self._list('/os-aggregates', 'aggregates')
            ]
