"""`doctor actions ...`: the pause and the brake."""

import argparse

from doctor.client.commands import arguments
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.connection import Json


class _Order(Showing):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        arguments.add_reason(parser)


class Show(Showing):
    """Show whether actions are held, and for which hosts."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.actions()


class Log(Listing):
    """List the changes of the pause and the brake."""

    fields = 'at', 'what', 'who', 'detail'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.action_log(limit=args.limit)


class Pause(_Order):
    """Let Doctor begin no action. Alarms go on."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.pause_actions(args.reason)


class Resume(_Order):
    """End the pause."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.resume_actions(args.reason)


class Release(_Order):
    """Release the brake for the hosts that are down now.

    Doctor then fences and evacuates them, as far as the evidence allows.
    """

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.release_brake(args.reason)


COMMANDS: Commands = {
    'actions show': Show,
    'actions log': Log,
    'actions pause': Pause,
    'actions resume': Resume,
    'actions release': Release,
}
