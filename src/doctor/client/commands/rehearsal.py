"""`doctor rehearse`."""

import argparse

from doctor.client.commands import arguments
from doctor.client.commands.base import Commands, Showing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json
from doctor.client.text import wrapped


class Rehearse(Showing):
    """Say who would hear of a failure, and what Doctor would do.

    Nothing is sent, stored or changed.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'name', metavar='HOST_OR_DOMAIN', help='that fails'
        )
        parser.add_argument(
            '--scope',
            type=arguments.word,
            choices=['host', 'domain'],
            help='if a host and a domain have that name',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        found = self.client.rehearse(args.name, args.scope)
        names = {s['server_id']: s['name'] for s in found['servers']}
        lines = {
            'held': wrapped(found['held'] or ''),
            'hosts': [line for h in found['hosts'] for line in _host(h)],
            'projects': list(map(_project, found['projects'])),
            'alarms': list(map(_alarm, found['alarms'])),
            'servers': list(map(_server, found['servers'])),
        }
        for key in ('unalarmed_server_ids', 'misfit_server_ids'):
            lines[key] = [f'{id}  {names[id]}' for id in found[key]]
        return found | {k: Lines(found[k], lines[k]) for k in lines}


COMMANDS: Commands = {'rehearse': Rehearse}


def _host(host: Json) -> list[str]:
    verdict = 'powered off' if host['fenced'] else 'not powered off:'
    return wrapped(f'{host["host"]} is {verdict} {host["reason"]}')


def _project(project: Json) -> str:
    return (
        f'{project["project_id"]}  {project["server_count"]} server(s), '
        f'{project["unalarmed_count"]} without an alarm'
    )


def _alarm(alarm: Json) -> str:
    idle = '' if alarm['action_count'] else ', but it has no action'
    return (
        f'{alarm["alarm_id"]}  {alarm["name"]}  '
        f'{alarm["event_count"]} event(s){idle}'
    )


def _server(server: Json) -> str:
    outcome = server['outcome'].replace('_', ' ')
    if not server['automatic'] and server['outcome'] != 'left_alone':
        outcome += ', once an operator acts'
    return f'{server["name"]}  {server["host"]}  {outcome}: {server["reason"]}'
