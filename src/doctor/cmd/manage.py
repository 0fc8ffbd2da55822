"""`doctor-manage`: what needs the database and no running service."""

import argparse
import itertools
import sys
from typing import Any

from oslo_config import cfg

from doctor.client.commands.arguments import names_in
from doctor.cmd import options, purge, startup, upgrade_check
from doctor.core import migrations
from doctor.core.database import Database
from doctor.monitor import tokens
from doctor.monitor.reports import Fences

PROGRAM = 'doctor-manage'


def main() -> None:
    command = cfg.SubCommandOpt('command', title='commands', handler=_declare)
    argv = _files_first(sys.argv[1:])

    def load() -> cfg.ConfigOpts:
        return options.load(argv, PROGRAM, [command])

    # To this one, a bad configuration is a finding.
    if ('upgrade', 'check') in itertools.pairwise(argv):
        sys.exit(upgrade_check.run(load, as_json='--json' in argv))
    with startup.checked(PROGRAM):
        conf = load()
        # No timeout: a migration may take long.
        db = Database(conf.database.connection, timeout=None)
        try:
            conf.command.run(db, conf)
        except tokens.MonitorError as error:
            sys.exit(f'{PROGRAM}: {error}')
        finally:
            db.close()


def _files_first(argv: list[str]) -> list[str]:
    """oslo.config takes --config-file only before the command."""
    parser = argparse.ArgumentParser(
        PROGRAM, add_help=False, allow_abbrev=False
    )
    parser.add_argument('--config-file', action='append', default=[])
    found, rest = parser.parse_known_args(argv)
    return [*(f'--config-file={file}' for file in found.config_file), *rest]


def _upgrade(db: Database, conf: cfg.ConfigOpts) -> None:
    """bring the schema up to date"""
    migrations.upgrade(db)
    print(f'The schema is up to date, at version {migrations.version(db)}.')


def _version(db: Database, conf: cfg.ConfigOpts) -> None:
    """print the schema's version"""
    print(migrations.version(db) or 'none')


def _purge(db: Database, conf: cfg.ConfigOpts) -> None:
    """delete old records; nothing that is open or still owed"""
    purge.run(db, conf)


def _add(db: Database, conf: cfg.ConfigOpts) -> None:
    """register a monitor and print its token"""
    migrations.require_current(db)
    args = conf.command
    fences, hosts = Fences(args.fences), args.hosts
    print(
        db.write(lambda tx: tokens.add(tx, args.monitor_name, fences, hosts))
    )


def _list(db: Database, conf: cfg.ConfigOpts) -> None:
    """list the monitors"""
    migrations.require_current(db)
    with db.read() as connection:
        for monitor in tokens.registered(connection):
            hosts = ','.join(monitor.hosts) or 'any'
            print(f'{monitor.name}\tfences={monitor.fences}\thosts={hosts}')


def _remove(db: Database, conf: cfg.ConfigOpts) -> None:
    """remove a monitor; its token stops working within a second"""
    migrations.require_current(db)
    name = conf.command.monitor_name
    if not db.write(lambda tx: tokens.remove(tx, name)):
        raise tokens.MonitorError(f'there is no monitor {name}')


def _host_names(text: str) -> list[str]:
    if names := names_in([text]):
        return names
    # An unset shell variable must not make a token that is good everywhere.
    raise argparse.ArgumentTypeError('names no host')


def _declare(commands: Any) -> None:
    def group(name: str, help: str) -> Any:
        return commands.add_parser(name, help=help).add_subparsers(
            required=True, metavar='ACTION'
        )

    def action(group: Any, run: Any) -> Any:
        parser = group.add_parser(run.__name__.strip('_'), help=run.__doc__)
        parser.set_defaults(run=run)
        return parser

    db = group('db', 'the database')
    action(db, _upgrade)
    action(db, _version)
    purge.declare(action(db, _purge))

    group('upgrade', 'moving to this release').add_parser(
        'check',
        help='say whether this release can take over; exits with 0 if so, 1 '
        'on a warning, 2 on a failure and 255 on an unexpected error',
        allow_abbrev=False,
    ).add_argument('--json', action='store_true', help='print JSON')

    monitor = group('monitor', "monitors' tokens")
    action(monitor, _list)
    action(monitor, _remove).add_argument('monitor_name', metavar='NAME')
    add = action(monitor, _add)
    add.add_argument('monitor_name', metavar='NAME')
    add.add_argument(
        '--fences',
        type=str.lower,
        choices=[choice.value for choice in Fences],
        default=Fences.NEVER,
        help='when its report proves that the host is off: never (the '
        'default), when it has stated "fenced": true, or always',
    )
    add.add_argument(
        '--hosts',
        type=_host_names,
        action='extend',
        default=[],
        metavar='HOST,...',
        help='the only hosts on which it may report',
    )
