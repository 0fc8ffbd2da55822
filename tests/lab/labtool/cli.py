"""The command line."""

import argparse
import fcntl
import json
import shlex

from . import baseline, deploy, install, processes, servers
from .settings import (
    BIN,
    CATALOG,
    ETC,
    HOME,
    HOSTS,
    PASSWORD,
    REGION,
    TENANTS,
    TRANSPORT_URL,
    LabError,
    say,
)

IDENTITIES = {
    'admin': ('admin', 'admin'),
    'doctor': ('doctor', 'service'),
    **{project: (user, project) for project, user in TENANTS.items()},
}


def lock():
    """Keep two installs or two `up`s from running at once."""
    HOME.mkdir(parents=True, exist_ok=True)
    file = (HOME / 'lock').open('w')
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def do_install(args):
    """install the Debian packages and the virtual environment"""
    with lock():
        install.install()


def do_up(args):
    """install, configure and start whatever is not running yet"""
    with lock():
        install.install()
        deploy.up(telemetry=args.extra == 'telemetry')
    say('up')


def do_down(args):
    """end every process of this lab, keeping its data"""
    processes.stop_all()


def do_status(args):
    """list the processes; exit 1 unless the lab is up"""
    healthy, total = True, 0
    for process in processes.ALL.values():
        if process.pid:
            total += (rss := process.rss_mib())
            print(
                f'{process.name:15} running  pid {process.pid:<8}{rss:5} MiB'
                f'  {process.port or ""}'.rstrip()
            )
        elif process.pid_file.exists() or process not in processes.OPTIONAL:
            healthy = False
            print(f'{process.name:15} stopped')
    print(f'{"total RSS":37}{total:5} MiB')
    return 0 if healthy else 1


def do_env(args):
    """print export lines for eval"""
    user, project = IDENTITIES[args.identity]
    variables = {
        'OS_AUTH_URL': CATALOG['keystone'][1],
        'OS_USERNAME': user,
        'OS_PASSWORD': PASSWORD,
        'OS_PROJECT_NAME': project,
        'OS_USER_DOMAIN_NAME': 'Default',
        'OS_PROJECT_DOMAIN_NAME': 'Default',
        'OS_REGION_NAME': REGION,
        'OS_IDENTITY_API_VERSION': 3,
        'OS_CLIENT_CONFIG_FILE': ETC / 'clouds.yaml',
        'LAB_HOME': HOME,
        'LAB_BIN': BIN,
        'LAB_TRANSPORT_URL': TRANSPORT_URL,
        'LAB_DATABASE_URL': deploy.DATABASE_URL,
        **{
            f'LAB_{name.upper()}_URL': url
            for name, (_, url) in CATALOG.items()
        },
    }
    for name, value in variables.items():
        print(f'export {name}={shlex.quote(str(value))}')


def do_seed(args):
    """boot servers on a host, wait for ACTIVE and print their ids"""
    print('\n'.join(servers.seed(args.host, args.count, args.project)))


def do_stop(args):
    """kill one process, as a crash would"""
    processes.ALL[args.name].stop(args.graceful)


def do_start(args):
    """start one process and wait until it is ready"""
    if not ETC.exists():
        raise LabError('run `lab up` first')
    processes.start([processes.ALL[args.name]])


def do_reset(args):
    """start stopped processes; bring hosts up and servers back to ACTIVE"""
    servers.reset(args.empty)


def do_queues(args):
    """list RabbitMQ's queues"""
    print(
        processes.rabbitmqctl(
            'list_queues', 'name', 'messages', 'consumers', 'policy'
        ),
        end='',
    )


def do_baseline(args):
    """time the Nova, Ceilometer and Aodh chain from host fault to webhook"""
    chain = baseline.shortcut if args.shortcut else baseline.conventional
    print(
        json.dumps(
            baseline.measure(chain, args.count, args.rounds, args.parallel),
            indent=2,
        )
    )


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError('must be 1 or more')
    return int(text)


def main():
    parser = argparse.ArgumentParser(
        prog='lab', description='A real OpenStack on loopback.'
    )
    commands = parser.add_subparsers(required=True, metavar='COMMAND')

    def command(function):
        sub = commands.add_parser(
            function.__name__.removeprefix('do_'), help=function.__doc__
        )
        sub.set_defaults(run=function)
        return sub

    command(do_install)
    command(do_up).add_argument('extra', nargs='?', choices=['telemetry'])
    command(do_down)
    command(do_status)
    command(do_env).add_argument(
        'identity', nargs='?', choices=IDENTITIES, default='admin'
    )
    sub = command(do_seed)
    sub.add_argument('host', choices=HOSTS)
    sub.add_argument('count', type=positive)
    sub.add_argument('project', nargs='?', choices=TENANTS, default='tenant-a')
    sub = command(do_stop)
    sub.add_argument('name', choices=processes.ALL)
    sub.add_argument(
        '--graceful', action='store_true', help='send SIGTERM first'
    )
    command(do_start).add_argument('name', choices=processes.ALL)
    command(do_reset).add_argument(
        '--empty', action='store_true', help='delete all servers'
    )
    command(do_queues)
    sub = command(do_baseline)
    sub.add_argument('count', type=positive)
    sub.add_argument('--rounds', type=positive, default=5)
    sub.add_argument(
        '--parallel', type=positive, default=8, help='calls in flight'
    )
    sub.add_argument(
        '--shortcut',
        action='store_true',
        help='publish to Ceilometer, not via Nova',
    )

    args = parser.parse_args()
    try:
        return args.run(args)
    except LabError as error:
        say(error)
        return 1
