"""Placement as its other writers use it, and trouble on the way there."""

import itertools
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from keystoneauth1.adapter import Adapter

from doctor.client import ClientError


class Outsider:
    """An administrator who calls Placement and Nova, and not Doctor."""

    def __init__(self, session):
        self._session = session

    def placement(self, method, path, body=None, version='1.39'):
        headers = {'Accept': 'application/json'}
        if version:
            headers['OpenStack-API-Version'] = f'placement {version}'
        return Adapter(self._session, 'placement').request(
            path, method, json=body, headers=headers, raise_exc=False
        )

    def nova(self, method, path, body=None):
        reply = Adapter(self._session, 'compute').request(
            path, method, json=body, microversion='2.87'
        )
        return reply.json() if reply.content else None

    def provider(self, name):
        reply = self.placement('GET', f'/resource_providers?name={name}')
        return reply.json()['resource_providers'][0]['uuid']

    def read(self, provider, what='aggregates'):
        path = f'/resource_providers/{provider}/{what}'
        return set(self.placement('GET', path).json()[what])

    def edit(self, provider, add=(), remove=(), what='aggregates'):
        """Returns how many races it lost."""
        path = f'/resource_providers/{provider}/{what}'
        for lost in itertools.count():
            body = self.placement('GET', path).json()
            body[what] = sorted({*body[what], *add} - {*remove})
            reply = self.placement('PUT', path, body)
            if reply.status_code != 409 and 'Deadlock' not in reply.text:
                assert reply.ok, reply.text
                return lost

    def create_aggregate(self, name):
        body = {'aggregate': {'name': name}}
        return self.nova('POST', '/os-aggregates', body)['aggregate']

    def act(self, aggregate, action, host):
        path = f'/os-aggregates/{aggregate["id"]}/action'
        return self.nova('POST', path, {action: {'host': host}})['aggregate']

    def delete_aggregate(self, aggregate):
        path = f'/os-aggregates/{aggregate["id"]}'
        for host in self.nova('GET', path)['aggregate']['hosts']:
            self.act(aggregate, 'remove_host', host)
        self.nova('DELETE', path)


def new_id():
    return str(uuid.uuid4())


def at_once(jobs):
    """Start all together, and return their results."""
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def refusal(call, *arguments, **keywords):
    """As "404 there is no domain"."""
    with pytest.raises(ClientError) as error:
        call(*arguments, **keywords)
    return f'{error.value.status} {error.value}'


def provider(world, host='compute1'):
    return world.cloud.service(host).provider


def aggregates_of(world, host='compute1'):
    return set(provider(world, host).aggregates)


def placement_writes(world):
    return [c for c in world.sim.placement_calls if c.method != 'GET']
