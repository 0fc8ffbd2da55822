"""Booting servers, and putting the cloud back in order after a test."""

import uuid
from concurrent.futures import ThreadPoolExecutor

from . import processes
from .api import Client
from .settings import FLAVOR, IMAGE, LabError, say, wait_for

# server status -> the action that leads towards ACTIVE
REVIVE = {
    'ERROR': {'os-resetState': {'state': 'active'}},
    'SHUTOFF': {'os-start': None},
    'PAUSED': {'unpause': None},
    'SUSPENDED': {'resume': None},
    'RESCUE': {'unrescue': None},
    'VERIFY_RESIZE': {'confirmResize': None},
    'SHELVED': {'unshelve': None},
    'SHELVED_OFFLOADED': {'unshelve': None},
}


def parallel(function, items, workers=8):
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def list_servers(admin, query='', detail=True):
    found, marker = [], ''
    while True:
        page = admin(
            'nova',
            'GET',
            f'/servers{"/detail" * detail}?all_tenants=1&{query}{marker}',
        )
        found += page['servers']
        if not page.get('servers_links'):
            return found
        marker = f'&marker={found[-1]["id"]}'


def act(admin, server_id, action):
    return admin('nova', 'POST', f'/servers/{server_id}/action', action)


def compute_services(admin):
    reply = admin('nova', 'GET', '/os-services?binary=nova-compute')
    return {service['host']: service for service in reply['services']}


def seed(host, count, project, group=None):
    """Boot servers with a port each; return their ids once all are ACTIVE."""
    client = Client(project=project)
    image = client('glance', 'GET', f'/v2/images?name={IMAGE}')['images'][0]
    found = client('neutron', 'GET', f'/v2.0/networks?name={project}-net')
    network = found['networks'][0]
    name = f'{project}-{uuid.uuid4().hex[:6]}'
    client(
        'nova',
        'POST',
        '/servers',
        {
            'server': {
                'name': name,
                'imageRef': image['id'],
                'flavorRef': FLAVOR,
                'host': host,
                'networks': [{'uuid': network['id']}],
                'min_count': count,
                'max_count': count,
            },
            'os:scheduler_hints': {'group': group} if group else {},
        },
    )

    def all_active():
        for server in list_servers(client, f'name={name}&status=ERROR'):
            reason = server.get('fault', {}).get('message')
            raise LabError(f'{server["name"]} failed: {reason}')
        active = list_servers(
            client, f'name={name}&status=ACTIVE', detail=False
        )
        return len(active) == count and [server['id'] for server in active]

    return wait_for(
        all_active, 'the servers to boot', timeout=120 + 5 * count, interval=1
    )


def delete(admin, ids):
    parallel(
        lambda server_id: admin('nova', 'DELETE', f'/servers/{server_id}'), ids
    )
    wait_for(
        lambda: (
            not set(ids) & {s['id'] for s in list_servers(admin, detail=False)}
        ),
        'the servers to go',
        timeout=120 + 5 * len(ids),
        interval=1,
    )


def reset(empty=False):
    for process in processes.ALL.values():
        if process.pid_file.exists() and not process.pid:
            say(f'starting {process.name}')
            processes.start([process])
    admin = Client()
    reset_hosts(admin)
    if empty:
        delete(
            admin,
            [server['id'] for server in list_servers(admin, detail=False)],
        )
    wait_for(
        lambda: revive_servers(admin), 'all servers to be ACTIVE', interval=1
    )
    ports = admin(
        'neutron', 'GET', '/v2.0/ports?fields=id&fields=data_plane_status'
    )['ports']
    # Once set, data_plane_status cannot return to null: Neutron answers 500.
    parallel(
        lambda port: admin(
            'neutron',
            'PUT',
            f'/v2.0/ports/{port["id"]}',
            {'port': {'data_plane_status': 'ACTIVE'}},
        ),
        [port for port in ports if port['data_plane_status'] == 'DOWN'],
    )


def reset_hosts(admin):
    def evacuated_hosts():
        path = '/os-migrations?migration_type=evacuation&status=done'
        return {
            m['source_compute']
            for m in admin('nova', 'GET', path)['migrations']
        }

    # Nova keeps a host forced down until a restart has completed its
    # evacuation records.
    restart = [processes.ALL[host] for host in evacuated_hosts()]
    for process in restart:
        say(f'restarting {process.name} to complete its evacuations')
        process.stop()
    processes.start(restart)
    wait_for(
        lambda: not evacuated_hosts(), 'the evacuation records to complete'
    )
    for service in compute_services(admin).values():
        path = f'/os-services/{service["id"]}'
        if service['forced_down']:
            admin('nova', 'PUT', path, {'forced_down': False})
        if service['status'] != 'enabled':
            admin('nova', 'PUT', path, {'status': 'enabled'})
    wait_for(
        lambda: all(
            s['state'] == 'up' for s in compute_services(admin).values()
        ),
        'all hosts to be up',
    )


def revive_servers(admin):
    """Move each idle server a step towards ACTIVE; true when all are."""

    def revive(server):
        if server['status'] == 'ERROR' and not server['OS-EXT-SRV-ATTR:host']:
            delete(admin, [server['id']])  # it never reached a host
        elif server['status'] == 'ERROR' or (
            server['status'] in REVIVE and not server['OS-EXT-STS:task_state']
        ):
            act(admin, server['id'], REVIVE[server['status']])

    pending = [
        s
        for s in list_servers(admin)
        if s['status'] != 'ACTIVE' or s['OS-EXT-STS:task_state']
    ]
    parallel(revive, pending)
    return not pending
