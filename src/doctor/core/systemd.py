"""Telling systemd how the service is, as sd_notify(3) describes."""

import logging
import os
import socket

LOG = logging.getLogger(__name__)

# Several, so that one which is late or withheld is not fatal.
_PINGS_IN_A_PERIOD = 4


class Systemd:
    """Says nothing unless the process was given a notify socket."""

    def __init__(self) -> None:
        # Taken away, or a command that Doctor runs could speak for it.
        address = os.environ.pop('NOTIFY_SOCKET', '')
        period = os.environ.pop('WATCHDOG_USEC', '')
        watched = os.environ.pop('WATCHDOG_PID', str(os.getpid()))
        self._address = f'\0{address[1:]}' if address[:1] == '@' else address
        self._status = ''
        self._failing = False
        self.listens = bool(address)
        self.ping_interval: float | None = None
        if address and period.isdecimal() and watched == str(os.getpid()):
            self.ping_interval = int(period) / 1e6 / _PINGS_IN_A_PERIOD or None

    def ready(self) -> None:
        self._send('READY=1')

    def stopping(self) -> None:
        self._send('STOPPING=1')

    def ping(self) -> None:
        self._send('WATCHDOG=1')

    def status(self, text: str) -> None:
        """The line that `systemctl status` shows."""
        line = ' '.join(text.split())[:500]
        if line != self._status:
            self._status = line
            self._send(f'STATUS={line}')

    def _send(self, assignment: str) -> None:
        if not self.listens:
            return
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
                sock.settimeout(1)
                sock.sendto(assignment.encode(errors='replace'), self._address)
        except OSError as error:
            if not self._failing:
                LOG.warning('Cannot notify systemd: %s', error)
            self._failing = True
        else:
            self._failing = False
