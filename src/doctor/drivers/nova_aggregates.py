"""Nova's host aggregates, which Doctor only reads."""

from dataclasses import dataclass

from keystoneauth1.session import Session
from novaclient import client, exceptions
from oslo_config import cfg

from doctor.drivers.nova import MICROVERSION
from doctor.drivers.session import calling, endpoint_arguments, http_failure


@dataclass(frozen=True)
class NovaAggregate:
    id: int
    uuid: str  # what Placement knows it by
    name: str
    hosts: frozenset[str]


class NovaAggregates:
    """Safe to share between threads."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        endpoint = endpoint_arguments(conf, 'nova')
        self._http = client.Client(
            MICROVERSION,
            session=session,
            endpoint_type=endpoint.pop('interface'),
            **endpoint,
        ).client

    def list_all(self) -> list[NovaAggregate]:
        with calling('Nova'):
            try:
                _, body = self._http.get('/os-aggregates')
            except exceptions.ClientException as error:
                failure = http_failure('Nova', error.code, error.message)
                raise failure from error
            return [
                NovaAggregate(
                    a['id'], a['uuid'], a['name'], frozenset(a['hosts'])
                )
                for a in body['aggregates']
            ]
