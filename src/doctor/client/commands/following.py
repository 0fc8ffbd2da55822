"""Following a maintenance session until somebody is needed, or it ends."""

import enum
import time
from collections.abc import Collection

from doctor.client import Client, ClientError
from doctor.client.commands.progress import POLL_SECONDS, Progress
from doctor.client.connection import Json
from doctor.client.text import utc

_OUTAGE_SECONDS = 120  # the API may be on a host that is being maintained


class Exit(enum.IntEnum):
    """1 is an error, and 2 a wrong command line."""

    OK = 0
    FAILED = 3
    CANCELLED = 4
    COMMAND_FAILED = 5
    TIMED_OUT = 6


_ENDS = {
    'MAINTENANCE_DONE': Exit.OK,
    'MAINTENANCE_FAILED': Exit.FAILED,
    'MAINTENANCE_CANCELLED': Exit.CANCELLED,
}


def line_of(entry: Json) -> str:
    what = f'{entry["host"] or "session"} {entry["step"]}'
    return f'{utc(entry["at"])}  {what}: {entry["detail"]}'


def status_of(session: Json) -> str:
    hosts = (
        f'{each["host"]} {each["state"]}' for each in session['under_way']
    )
    now = ', '.join(hosts) or session['reason'] or session['state']
    return f'{session["done"]} of {session["total"]} hosts done; {now}'


class Follower:
    def __init__(
        self, client: Client, session_id: str, progress: Progress
    ) -> None:
        self.session: Json = {}
        self._client, self._id = client, session_id
        self._progress = progress
        self._last_entry = 0

    def skip_the_past(self) -> None:
        for entry in self._client.maintenance_timeline(self._id):
            self._last_entry = entry['id']

    def wait(
        self,
        to_the_end: bool,
        timeout: float | None,
        returning: Collection[str] = (),
    ) -> Exit:
        """The hosts in `returning` must be back before another is ready."""
        start = answered = time.monotonic()
        while True:
            try:
                self._look()
            except ClientError as error:
                passing = error.status in (None, 502, 503, 504)  # by a proxy
                if (
                    not passing
                    or time.monotonic() > answered + _OUTAGE_SECONDS
                ):
                    raise
                self._progress.announce(f'Trying again: {error}')
            else:
                answered = time.monotonic()
                outcome = self._outcome(to_the_end, returning)
                if outcome is not None:
                    return outcome
            if timeout is not None and time.monotonic() >= start + timeout:
                return Exit.TIMED_OUT
            time.sleep(POLL_SECONDS)

    def _look(self) -> None:
        self.session = self._client.maintenance(self._id)
        self._progress.status = status_of(self.session)
        for entry in self._client.maintenance_timeline(
            self._id, self._last_entry
        ):
            self._progress.say(line_of(entry))
            self._last_entry = entry['id']

    def _outcome(
        self, to_the_end: bool, returning: Collection[str]
    ) -> Exit | None:
        under_way = self.session['under_way']
        if self.session['state'] in _ENDS:
            return _ENDS[self.session['state']]
        if to_the_end or any(each['host'] in returning for each in under_way):
            return None
        ready = [h for h in under_way if h['host'] in self.session['ready']]
        if any(each['work'] == 'command_failed' for each in ready):
            return Exit.COMMAND_FAILED
        return Exit.OK if ready else None
