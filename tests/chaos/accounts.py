"""Setting what was promised against what was stored, heard and done."""

import collections
import re

import sqlalchemy as sa

from doctor.inspector.tables import faults, timeline
from doctor.monitor.tables import reports
from tests.chaos.stories import FLAKY, MORTAL, OPERATORS_REASON
from tests.chaos.upsets import met_by
from tests.support.simulated_bmcs import commands_to

Count = collections.Counter
# oslo.messaging logs one for each message that a broker delivers again.
_OWN_TRACEBACK = re.compile(r'(?<!amqpdriver )Traceback')


def breaches(world, stories, upsets):
    """One line for each thing that is wrong."""
    for failure in stories.failures:
        met = failure.mistaken and met_by(
            upsets, failure.acknowledged_at, failure.evacuated_at
        )
        if failure.mistaken and not {'broker', 'broker returning'} & met:
            yield f'the map was stale with the broker up, in {failure}'
    for account in (_reports, _webhooks, _actions, _cloud, _services):
        yield from account(world, stories)


def _reports(world, stories):
    with world.doctor.db.read() as connection:
        accepted = sa.select(reports.c.id).filter_by(outcome='accepted')
        stored = set(connection.scalars(accepted))
        opened = connection.execute(sa.select(faults.c.host, faults.c.state))
        found = Count(map(tuple, opened))
        noted = str(connection.scalars(sa.select(timeline.c.detail)).all())
    for id in stories.news:
        if id not in noted:
            yield f'report {id} was acknowledged, and is in no timeline'
    for id in set(stories.acknowledged) - stored:
        yield f'report {id} was acknowledged, and is lost'
    wanted = Count((failure.host, 'cleared') for failure in stories.failures)
    yield from _differences('faults', wanted, found)


def _webhooks(world, stories):
    """A duplicate under another id counts as one too many."""
    wanted = Count(
        (path, id)
        for failure in stories.failures
        for id in failure.servers + failure.mistaken
        for path in ('/failed', '/failed/ok')
    )
    wanted += Count(
        ('/admin/provisioning.complete', id) for id in stories.objects
    )
    found = Count({key: len(ids) for key, ids in stories.heard.items()})
    yield from _differences('webhooks', wanted, found)
    first = {}
    for webhook in world.receiver.webhooks:
        if first.setdefault(webhook.id, webhook.raw) != webhook.raw:
            yield f'delivery {webhook.id} was repeated with another body'
    for id in {id for path, id in wanted if path == '/failed'}:
        downs = stories.heard['/failed', id].values()
        ups = stories.heard['/failed/ok', id].values()
        pairs = zip(sorted(downs), sorted(ups), strict=False)
        if any(down > up for down, up in pairs):
            yield f'the end of a failure of {id} was heard before it'


def _actions(world, stories):
    deaths = [each for each in stories.failures if each.host in MORTAL]
    wanted = Count()
    for death in deaths:
        for id in death.servers:
            moved = id in death.evacuees
            actions = ['evacuate'] if moved else ['os-resetState', 'reboot']
            wanted.update((action, id) for action in actions)
    yield from _differences('calls to Nova', wanted, stories.nova_actions)
    cuts = Count((h, kind) for h in MORTAL for kind in commands_to(world, h))
    wanted = Count((death.host, 'ForceOff') for death in deaths)
    yield from _differences('commands to BMCs', wanted, cuts)


def _cloud(world, stories):
    for host in MORTAL + FLAKY:
        service = world.cloud.service(host)
        reason = OPERATORS_REASON if host in FLAKY else None
        if service.forced_down or service.disabled_reason != reason:
            yield f'a host is left as {service}'
        if (states := world.states(host)) != {'active'}:
            yield f'the servers of {host} are left {states}'


def _services(world, stories):
    yield from stories.doors.errors
    for replica, process in world.doctor.running.items():
        if process.poll() is not None:
            yield f'{replica} has exited by itself'
        if _OWN_TRACEBACK.search(world.doctor.log(replica)):
            yield f'{replica} has logged a traceback'


def _differences(what, wanted, found):
    for key in sorted(wanted.keys() | found.keys()):
        if wanted[key] != found[key]:
            yield f'{what} for {key}: {found[key]}, and not {wanted[key]}'
