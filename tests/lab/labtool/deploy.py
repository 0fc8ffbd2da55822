"""`lab up`: configuration, databases, processes and first contents."""

import os
from concurrent.futures import ThreadPoolExecutor
from string import Template

from . import processes
from .api import Client
from .processes import USER, run
from .settings import (
    CATALOG,
    DATA,
    ETC,
    FLAVOR,
    HOME,
    HOSTS,
    IMAGE,
    LOG,
    PASSWORD,
    PORTS,
    REGION,
    RUN,
    SOURCE,
    TENANTS,
    TRANSPORT_URL,
    VENV,
    say,
    wait_for,
)

DATABASES = [
    'keystone',
    'placement',
    'glance',
    'neutron',
    'nova_api',
    'nova_cell0',
    'nova',
    'aodh',
    'ironic',
]
DATABASE_URL = f'mysql+pymysql://lab:{PASSWORD}@127.0.0.1:{PORTS["mariadb"]}'


def up(telemetry):
    write_configuration()
    once(create_data_directory)
    say('starting MariaDB, memcached and RabbitMQ')
    processes.start(processes.INFRASTRUCTURE)
    once(create_databases)
    schemas = [
        sync_neutron,
        sync_nova,
        sync_keystone,
        sync_glance,
        sync_placement,
        sync_ironic,
    ]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(once, schemas + [sync_aodh] * telemetry))
    say('starting OpenStack')
    processes.start(processes.APIS)
    once(create_identities)
    # nova-conductor refuses to start until Placement is in the catalog.
    processes.start(processes.CONTROLLERS + processes.TELEMETRY * telemetry)
    processes.start(processes.COMPUTES)
    once(create_resources)
    once(create_ramdisk_networks)
    once(discover_hosts)


def once(step):
    """Run a step unless it has already succeeded in this LAB_HOME."""
    stamp = DATA / 'done' / step.__name__
    if not stamp.exists():
        say(step.__name__.replace('_', ' '))
        step()
        stamp.touch()


def write_configuration():
    for folder in [
        LOG,
        RUN,
        *(DATA / d for d in ('done', 'tmp', 'rabbitmq', 'images', *HOSTS)),
        *(ETC / f'{name}.conf.d' for name in [*CATALOG, 'ceilometer']),
    ]:
        folder.mkdir(parents=True, exist_ok=True)
    values = {
        'home': HOME,
        'etc': ETC,
        'data': DATA,
        'venv': VENV,
        'password': PASSWORD,
        'region': REGION,
        'transport_url': TRANSPORT_URL,
        'database_url': DATABASE_URL,
        **{f'{name}_port': port for name, port in PORTS.items()},
        **{f'{name}_url': url for name, (_, url) in CATALOG.items()},
    }

    def render(path):
        return Template(path.read_text()).substitute(values)

    for snippet in ('credentials', 'authtoken'):
        values[snippet] = render(
            SOURCE / 'templates/snippets' / snippet
        ).strip()
    for template in (SOURCE / 'templates').iterdir():
        if template.is_file():
            (ETC / template.name).write_text(render(template))


def create_data_directory():
    run(
        'mariadb-install-db',
        f'--defaults-file={ETC}/mariadb.cnf',
        '--skip-test-db',
        '--skip-name-resolve',
        '--auth-root-authentication-method=normal',
        *USER,
    )


def create_databases():
    statements = [
        f'CREATE DATABASE IF NOT EXISTS {name} CHARACTER SET utf8'
        for name in DATABASES
    ]
    statements.append(
        f"GRANT ALL ON *.* TO lab@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'"
    )
    run(
        'mariadb',
        '--no-defaults',
        '-h127.0.0.1',
        f'-P{PORTS["mariadb"]}',
        '-uroot',
        '-e',
        ';'.join(statements),
    )


def sync_keystone():
    owner = [
        '--keystone-user',
        str(os.getuid()),
        '--keystone-group',
        str(os.getgid()),
    ]
    run('keystone-manage', 'db_sync')
    run('keystone-manage', 'fernet_setup', *owner)
    run('keystone-manage', 'credential_setup', *owner)
    url = CATALOG['keystone'][1]
    run(
        'keystone-manage',
        'bootstrap',
        '--bootstrap-password',
        PASSWORD,
        '--bootstrap-region-id',
        REGION,
        '--bootstrap-public-url',
        url,
        '--bootstrap-internal-url',
        url,
    )


def sync_placement():
    run('placement-manage', 'db', 'sync')


def sync_glance():
    run(
        'glance-manage', '--config-file', ETC / 'glance-api.conf', 'db', 'sync'
    )


def sync_neutron():
    run(
        'neutron-db-manage',
        '--config-file',
        ETC / 'neutron.conf',
        'upgrade',
        'heads',
    )


def sync_nova():
    run('nova-manage', 'api_db', 'sync')
    run('nova-manage', 'cell_v2', 'map_cell0')
    run('nova-manage', 'db', 'sync')
    if 'cell1' not in run('nova-manage', 'cell_v2', 'list_cells'):
        run('nova-manage', 'cell_v2', 'create_cell', '--name', 'cell1')


def sync_ironic():
    run('ironic-dbsync', 'create_schema')


def sync_aodh():
    run('aodh-dbsync')


def ensure(client, service, path, kind, query, **fields):
    """The id of the object that matches the query, created if need be."""
    search = '&'.join(f'{key}={value}' for key, value in query.items())
    found = client(service, 'GET', f'{path}/{kind}s?{search}')[f'{kind}s']
    if found:
        return found[0]['id']
    return client(
        service, 'POST', f'{path}/{kind}s', {kind: {**query, **fields}}
    )[kind]['id']


def create_identities():
    admin = Client()

    def identity(kind, query, **fields):
        return ensure(admin, 'keystone', '', kind, query, **fields)

    def grant(user, project, role):
        admin(
            'keystone',
            'PUT',
            '/projects/{}/users/{}/roles/{}'.format(
                identity('project', {'name': project}, domain_id='default'),
                identity(
                    'user',
                    {'name': user},
                    domain_id='default',
                    password=PASSWORD,
                ),
                identity('role', {'name': role}),
            ),
        )

    for user in ('openstack', 'doctor'):
        grant(user, 'service', 'admin')
        grant(user, 'service', 'service')
    for project, user in TENANTS.items():
        grant(user, project, 'member')
        # Only an admin may choose a server's host.
        grant('admin', project, 'admin')
    for name, (kind, url) in CATALOG.items():
        service = identity('service', {'type': kind}, name=name)
        for interface in ('public', 'internal'):
            identity(
                'endpoint',
                {'service_id': service, 'interface': interface},
                url=url,
                region_id=REGION,
            )


def create_resources():
    admin = Client()
    if not admin('nova', 'GET', '/flavors')['flavors']:
        for name, ram in ((FLAVOR, 64), ('lab.small', 128)):
            admin(
                'nova',
                'POST',
                '/flavors',
                {
                    'flavor': {
                        'id': name,
                        'name': name,
                        'vcpus': 1,
                        'ram': ram,
                        'disk': 1,
                    }
                },
            )
    found = admin('glance', 'GET', f'/v2/images?name={IMAGE}&status=active')
    if not found['images']:
        image = admin(
            'glance',
            'POST',
            '/v2/images',
            {
                'name': IMAGE,
                'visibility': 'public',
                'disk_format': 'raw',
                'container_format': 'bare',
            },
        )
        admin('glance', 'PUT', f'/v2/images/{image["id"]}/file', bytes(1024))
    for number, project in enumerate(TENANTS, 1):
        tenant = Client(TENANTS[project], project)
        network = ensure(
            tenant, 'neutron', '/v2.0', 'network', {'name': f'{project}-net'}
        )
        ensure(
            tenant,
            'neutron',
            '/v2.0',
            'subnet',
            {'name': f'{project}-subnet'},
            network_id=network,
            ip_version=4,
            cidr=f'10.{number}.0.0/20',
            enable_dhcp=False,
        )


def create_ramdisk_networks():
    service = Client('openstack', 'service')
    for number, name in enumerate(('provisioning', 'cleaning'), 101):
        network = ensure(
            service, 'neutron', '/v2.0', 'network', {'name': name}
        )
        ensure(
            service,
            'neutron',
            '/v2.0',
            'subnet',
            {'name': name},
            network_id=network,
            ip_version=4,
            cidr=f'10.{number}.0.0/24',
            enable_dhcp=False,
        )


def discover_hosts():
    admin = Client()
    path = '/resource_providers?resources=VCPU:1'
    wait_for(
        lambda: (
            len(admin('placement', 'GET', path)['resource_providers'])
            == len(HOSTS)
        ),
        'the compute hosts to report to Placement',
    )
    run('nova-manage', 'cell_v2', 'discover_hosts')
