"""Plain values for tests of pure functions."""

from datetime import UTC, datetime, timedelta

from doctor.inventory.model import Flavor, Server


def at(seconds):
    return datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def server(host='h', seconds=0, state='active', task=None, id='s'):
    flavor = Flavor('tiny', 1, 64, 1, 0)
    return Server(id, 'name', 'p', 'u', host, state, task, flavor, at(seconds))
