"""The calls to OneView. A write returns when its task has succeeded."""

import contextlib
import time
from collections.abc import Callable
from http import HTTPStatus

from doctor.drivers.oneview.connection import Connection, Json, reading
from doctor.drivers.oneview.errors import (
    NoAnswerError,
    NotFoundError,
    OneViewError,
    TaskError,
)
from doctor.drivers.oneview.model import Profile, Server, Template
from doctor.drivers.oneview.options import Settings

_SERVERS = '/rest/server-hardware'
_PROFILES = '/rest/server-profiles'

# Any other state, `Interrupted` and `Unknown` too, may yet become either.
_SUCCEEDED = ('Completed', 'Warning')
_FAILED = ('Error', 'Terminated', 'Killed', 'Cancelled', 'Expired')
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0


class Appliance:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._task_timeout = settings.task_timeout

    def log_out(self) -> None:
        self._connection.log_out()

    def servers(self) -> list[Server]:
        with reading():
            return list(map(Server.of, self._connection.members(_SERVERS)))

    def server(self, uri: str) -> Server:
        with reading():
            return Server.of(self._get_as_typed(uri))

    def profiles(self) -> list[Profile]:
        with reading():
            return list(map(Profile.of, self._connection.members(_PROFILES)))

    def profile(self, uri: str) -> Profile | None:
        try:
            with reading():
                return Profile.of(self._connection.get(uri))
        except NotFoundError:
            return None

    def profile_named(self, name: str) -> Profile | None:
        found = self._connection.members(
            _PROFILES, filter=f'"name=\'{name}\'"'
        )
        with reading():
            named = (Profile.of(p) for p in found if p['name'] == name)
            return next(named, None)

    def template(self, uri: str) -> Template:
        with reading():
            return Template.of(self._get_as_typed(uri))

    def new_profile(self, template_uri: str) -> Json:
        """A draft for `apply`. Nothing is stored."""
        return self._connection.get(f'{template_uri}/new-profile')

    def apply(self, draft: Json) -> None:
        self._write('POST', _PROFILES, draft)

    def remove(self, profile_uri: str) -> None:
        self._write('DELETE', profile_uri)

    def power_off(self, server_uri: str) -> None:
        body = {'powerState': 'Off', 'powerControl': 'PressAndHold'}
        self._write('PUT', f'{server_uri}/powerState', body)

    def wait_until_idle(self, profile_uri: str) -> None:
        """Wait out a task on the profile that somebody else has started."""

        def obstacle() -> str | None:
            profile = self.profile(profile_uri)
            busy = profile and profile.in_progress and profile.state
            return f'{profile_uri} is still {busy}' if busy else None

        self._wait(obstacle)

    def _get_as_typed(self, uri: str) -> Json:
        """Servers' ids are mostly in upper case, and templates' in lower."""
        kind, _, id = uri.rpartition('/')
        *first, last = dict.fromkeys([id, id.upper(), id.lower()])
        for spelling in first:
            with contextlib.suppress(NotFoundError):
                return self._connection.get(f'{kind}/{spelling}')
        return self._connection.get(f'{kind}/{last}')

    def _write(self, method: str, uri: str, body: Json | None = None) -> None:
        reply = self._connection.call(method, uri, body)
        if reply.status_code == HTTPStatus.NO_CONTENT:
            return
        with reading():
            task_uri = reply.headers.get('Location') or reply.json()['uri']
        self._wait(lambda: self._unfinished(task_uri))

    def _unfinished(self, task_uri: str) -> str | None:
        task = self._connection.get(task_uri)
        with reading():
            state = task['taskState']
            if state in _FAILED:
                errors = [e['message'] for e in task.get('taskErrors') or ()]
                cause = ' '.join(errors) or task.get('taskStatus')
                raise TaskError(
                    f"OneView's task ended as {state}: "
                    f'{self._connection.quote(cause)}'
                )
            return None if state in _SUCCEEDED else f'{task["uri"]} is {state}'

    def _wait(self, find_obstacle: Callable[[], str | None]) -> None:
        end, pause = time.monotonic() + self._task_timeout, _FIRST_PAUSE
        while True:
            try:
                obstacle = find_obstacle()
            except NoAnswerError as error:  # a task outlives an outage
                obstacle = str(error)
            if obstacle is None:
                return
            if time.monotonic() > end:
                raise OneViewError(
                    f'no end of the task in {self._task_timeout:g} s: '
                    f'{obstacle}'
                )
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)
