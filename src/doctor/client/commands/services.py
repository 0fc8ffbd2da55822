"""`doctor service list`."""

import argparse

from doctor.client.commands.base import Commands, Listing
from doctor.client.connection import Json


class List(Listing):
    """List Doctor's own services, and whether each lives."""

    fields = 'service', 'host', 'state', 'seen_at', 'problem'

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.services()


COMMANDS: Commands = {'service list': List}
