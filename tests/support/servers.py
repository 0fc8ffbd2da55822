"""The brokers and databases that the environment offers to tests."""

import contextlib
import os
import random
import socket
import uuid

import kombu
import pytest
import sqlalchemy as sa

DATABASES = ('sqlite', 'mysql', 'postgresql')
# A run without workers may go on beside one with them.
_WORKER = int(os.environ.get('PYTEST_XDIST_WORKER', '-1').removeprefix('gw'))
# Below the kernel's own range, where any new connection could take one first.
_OWN_PORTS = range(22001 + _WORKER, 32000, 16)
_PORTS = iter(random.SystemRandom().sample(_OWN_PORTS, len(_OWN_PORTS)))


def url_of(server):
    variable = f'DOCTOR_TEST_{server.upper()}_URL'
    if url := os.environ.get(variable):
        return url
    give_up = (
        pytest.fail if os.environ.get('DOCTOR_TEST_NO_SKIPS') else pytest.skip
    )
    give_up(f'set {variable} to run this test')


@contextlib.contextmanager
def scratch_database(server_url):
    """A new database beside the one that the URL names."""
    name = f'doctor_test_{uuid.uuid4().hex[:12]}'
    engine = sa.create_engine(
        server_url, isolation_level='AUTOCOMMIT', poolclass=sa.NullPool
    )
    force = ' WITH (FORCE)' if engine.dialect.name == 'postgresql' else ''
    with engine.connect() as connection:
        connection.exec_driver_sql(f'CREATE DATABASE {name}')
    try:
        yield engine.url.set(database=name).render_as_string(False)
    finally:
        with engine.connect() as connection:
            connection.exec_driver_sql(f'DROP DATABASE {name}{force}')


@contextlib.contextmanager
def database(kind, folder):
    if kind == 'sqlite':
        yield f'sqlite:///{folder}/doctor.sqlite'
    else:
        with scratch_database(url_of(kind)) as url:
            yield url


def delete_queues(transport_url, *names):
    url = transport_url.replace('rabbit://', 'amqp://', 1)
    with kombu.Connection(url) as connection:
        for name in names:
            connection.default_channel.queue_delete(name)


def free_port():
    for port in _PORTS:
        with contextlib.suppress(OSError):
            socket.create_server(('127.0.0.1', port)).close()
            return port
    raise AssertionError('no port is free')
