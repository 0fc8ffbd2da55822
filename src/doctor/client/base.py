"""What the commands of `doctor` share: the login, and the shape of output."""

import argparse
import functools
import os
from collections.abc import Sequence
from typing import Any

from cliff import app, columns, command

from doctor.client import text
from doctor.client.client import Client
from doctor.client.connection import ClientError, Json

Table = tuple[Sequence[str], list[Any]]


class ClientApp(app.App):
    DEFAULT_VERBOSE_LEVEL = 0  # warnings and errors

    def build_option_parser(
        self, description: Any, version: Any, argparse_kwargs: Any = None
    ) -> Any:
        parser = super().build_option_parser(
            description, version, {'allow_abbrev': False}
        )
        for option, variable, help in (
            ('--os-cloud', 'OS_CLOUD', 'an entry of clouds.yaml'),
            ('--api-url', 'DOCTOR_API_URL', "in place of the catalog's"),
            (
                '--monitor-url',
                'DOCTOR_MONITOR_URL',
                "in place of the catalog's",
            ),
        ):
            parser.add_argument(
                option,
                default=os.environ.get(variable),
                help=f'{help} (or set {variable})',
            )
        return parser

    @functools.cached_property
    def client(self) -> Client:
        import openstack.config  # slow, and `--help` can do without

        if not self.options.os_cloud and 'OS_AUTH_URL' not in os.environ:
            raise ClientError(
                'no cloud is named; use --os-cloud or OS_AUTH_URL'
            )
        cloud = openstack.config.OpenStackConfig().get_one(
            self.options.os_cloud
        )
        return Client(
            cloud.get_session(),
            api_url=self.options.api_url,
            monitor_url=self.options.monitor_url,
            interface=cloud.config.get('interface') or 'public',
            region_name=cloud.region_name or None,
        )


class Lines(columns.FormattableColumn[Any]):
    """Lines for people, and the whole structure for JSON and YAML."""

    def __init__(self, value: Any, lines: Sequence[str]) -> None:
        super().__init__(value)
        self._lines = lines

    def human_readable(self) -> str:
        return '\n'.join(map(text.printable, self._lines))


class Calling(command.Command):
    app: ClientApp

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        self.add_arguments(parser)
        return parser

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Most commands have some."""


def add_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--limit', type=int, default=100, help='rows to show (default: 100)'
    )


def table(items: list[Json], fields: Sequence[str]) -> Table:
    return fields, [[_cell(item[field]) for field in fields] for item in items]


def record(item: Json) -> Table:
    return list(item), [_cell(value) for value in item.values()]


def _cell(value: object) -> object:
    if value is None:
        return Lines(None, [])
    if isinstance(value, list):
        return Lines(value, [', '.join(value)])
    if isinstance(value, str) and not value.isprintable():
        return Lines(value, [value])
    return value
