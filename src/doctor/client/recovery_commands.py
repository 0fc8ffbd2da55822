"""The operators' commands for the brake, the pause and a host's return."""

import argparse
import time

from cliff import lister, show
from cliff.command import Command

from doctor.client import text
from doctor.client.base import Calling, Table, add_limit, record, table
from doctor.client.connection import ClientError, Json

_POLL_SECONDS = 0.5


class _Order(Calling, show.ShowOne):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--reason', help='for the record')


class ActionsShow(Calling, show.ShowOne):
    """Show whether actions are held, and for which hosts."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.actions())


class ActionsLog(Calling, lister.Lister):
    """List the changes of the pause and the brake, newest first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        entries = self.app.client.action_log(limit=args.limit)
        return table(entries, ('at', 'what', 'who', 'detail'))


class ActionsPause(_Order):
    """Let Doctor begin no action on any fault. Alarms go on."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.pause_actions(args.reason))


class ActionsResume(_Order):
    """End the pause."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.resume_actions(args.reason))


class ActionsRelease(_Order):
    """Release the brake for the hosts that are down now.

    Doctor then fences and evacuates them, as far as the evidence allows.
    """

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.release_brake(args.reason))


class _OnHost(_Order):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host')
        super().add_arguments(parser)


class HostPowerOn(_OnHost):
    """Start a fenced host by its BMC."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--wait', action='store_true', help='until the BMC reads on'
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        fault = self.app.client.power_on(args.host, args.reason)
        if args.wait:
            print('Waiting for the BMC to read on', file=self.app.stderr)
        while args.wait and not (_is_on(fault) or fault['closed_at']):
            time.sleep(_POLL_SECONDS)
            fault = self.app.client.fault(fault['id'])
        return _briefly(fault)


class HostTakeBack(_OnHost):
    """Lift forced-down and revive the servers, once the host is back.

    It is needed with `[inspector] take_back = manual`.
    """

    def take_action(self, args: argparse.Namespace) -> Table:
        return _briefly(self.app.client.take_back(args.host, args.reason))


def _is_on(fault: Json) -> bool:
    steps = 'power_on_asked', 'powered_on', 'power_on_failed'
    *_, last = (entry for entry in fault['timeline'] if entry['step'] in steps)
    if last['step'] == 'power_on_failed':
        raise ClientError(text.printable(last['detail']))
    return bool(last['step'] == 'powered_on')


def _briefly(fault: Json) -> Table:
    fields = {key: fault[key] for key in ('host', 'state', 'reason')}
    return record({'fault_id': fault['id'], **fields})


COMMANDS: dict[str, type[Command]] = {
    'actions log': ActionsLog,
    'actions pause': ActionsPause,
    'actions release': ActionsRelease,
    'actions resume': ActionsResume,
    'actions show': ActionsShow,
    'host power-on': HostPowerOn,
    'host take-back': HostTakeBack,
}
