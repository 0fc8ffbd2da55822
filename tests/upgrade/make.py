"""Archive a database with today's schema: `python -m tests.upgrade.make`."""

import json
import sys
import tempfile
import uuid
from pathlib import Path

from doctor.core import clock, leases, migrations
from tests.support import archive
from tests.support.deployment import Threads
from tests.support.waiting import wait_until
from tests.support.world import World
from tests.upgrade import story

# What the administrator asks, with the columns of each row of a table.
_OF_ROWS = {
    'alarms': ['/v2/alarms/{alarm_id}', '/v2/alarms/{alarm_id}/history'],
    'alarm_projects': ['/v2/quotas?project_id={project_id}'],
    'baremetal_nodes': ['/v1/provisioning/nodes/{id}'],
    'domains': ['/v1/domains/{id}'],
    'faults': ['/v1/faults/{id}'],
    'hosts': ['/v1/hosts/{name}'],
    'maintenance_sessions': [
        '/v1/maintenance/{id}',
        '/v1/maintenance/{id}/hosts',
        '/v1/maintenance/{id}/timeline',
    ],
}
_LISTS = [
    ('admin', '/v1/actions'),
    ('admin', '/v1/actions/log'),
    ('admin', '/v1/deliveries?all_projects=true'),
    ('admin', '/v1/provisioning/agents'),
    ('admin', '/v1/provisioning/blocks?all=true'),
    ('admin', '/v1/provisioning/objects'),
    ('admin', '/v1/reports'),
    ('admin', '/v1/silences?expired=true'),
    ('tenant-a', '/v1/maintenance/windows'),
    ('tenant-a', '/v1/signing-secret'),
]


def main():
    version = migrations.versions()[0]
    path = archive.FOLDER / f'{version}.jsonl'
    if path.exists():
        sys.exit(f'{path} exists, and an archive is never made again')
    with tempfile.TemporaryDirectory() as one, _world(one) as world:
        story.live(world, Path(one))
        heading = {
            'schema': version,
            'made_at': clock.now().isoformat(),
            'monitor_token': world.token,
        }
        tables = world.doctor.db.write(
            lambda tx: [*archive.dump(tx.connection)]
        )
        text = _as_text([heading, *tables], world)
    rows = archive.Archive(text).rows
    if empty := [name for name in rows if not rows[name]]:
        sys.exit(f'story.py leaves no row in {", ".join(empty)}')
    with tempfile.TemporaryDirectory() as other, _world(other) as world:
        text += _as_text(_answers(text, world), world)
    path.write_text(text, 'utf-8')
    print(path)


def _world(folder):
    urls = f'sqlite:///{folder}/db', f'doctor-local:///{uuid.uuid4()}'
    return World(Threads(Path(folder), *urls), **story.CLOUD)


def _answers(text, world):
    made, db = (
        archive.Archive(text, archive.addresses_of(world)),
        world.doctor.db,
    )
    made.load(db)

    def has_lapsed():
        with db.read() as connection:
            return not connection.scalar(leases.live_holders())

    wait_until(has_lapsed, 'the leases to run out')
    world.doctor.start('api')
    details = [
        ('admin', path.format(**row))
        for table, paths in _OF_ROWS.items()
        for row in made.rows[table]
        for path in paths
    ]
    for user, path in [*_LISTS, *details]:
        response = world.call(user, 'GET', path)
        response.raise_for_status()
        yield {'user': user, 'get': path, 'answer': response.json()}


def _as_text(lines, world):
    text = ''.join(json.dumps(x, ensure_ascii=False) + '\n' for x in lines)
    for name, url in archive.addresses_of(world).items():
        text = text.replace(url, name)
    return text


if __name__ == '__main__':
    main()
