"""The configured command that does the work on a host."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable

from doctor.core.config import ConfigError
from doctor.maintenance.rules.course import CommandResult
from doctor.maintenance.rules.session import Session
from doctor.maintenance.rules.window import Window

_TAIL_BYTES = 500


_UNKNOWN = CommandResult(
    False, 'may still run, started by a process that has ended since', False
)


class Command:
    """It is never killed: half an upgrade is worse than a late one."""

    def __init__(
        self, line: str | None, on_end: Callable[[str], None]
    ) -> None:
        try:
            self._words = shlex.split(line or '')
        except ValueError as error:
            raise ConfigError('maintenance', 'command', error) from None
        if self._words and not shutil.which(self._words[0]):
            problem = f'{self._words[0]} is not a program that can be run'
            raise ConfigError('maintenance', 'command', problem)
        self._on_end = on_end
        self._results: dict[str, CommandResult | None] = {}  # by window

    @property
    def is_configured(self) -> bool:
        return bool(self._words)

    def start(self, session: Session, window: Window) -> None:
        self._results[window.id] = None
        threading.Thread(
            target=self._see_through,
            args=(session, window),
            name=f'command-{window.host}',
            daemon=True,
        ).start()

    def result(self, window: Window) -> CommandResult | None:
        """None while it runs."""
        return self._results.get(window.id, _UNKNOWN)

    def forget(self, window: Window) -> None:
        self._results.pop(window.id, None)

    def _see_through(self, session: Session, window: Window) -> None:
        try:
            result = self._run(session, window.host)
        except (OSError, ValueError) as error:
            result = CommandResult(False, f'could not be started: {error}')
        if window.id in self._results:
            self._results[window.id] = result
        self._on_end(session.id)

    def _run(self, session: Session, host: str) -> CommandResult:
        environment = {
            'DOCTOR_HOST': host,
            'DOCTOR_MAINTENANCE_SESSION_ID': session.id,
            'DOCTOR_MAINTENANCE_TYPE': session.terms.type.value,
            'DOCTOR_MAINTENANCE_METADATA': json.dumps(session.terms.metadata),
        }
        # A file and not a pipe, so that it can outlive this process.
        with tempfile.TemporaryFile() as output:
            status = subprocess.call(  # noqa: S603 - the operator's, no shell
                [word.replace('{host}', host) for word in self._words],
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = output.read(_TAIL_BYTES).decode(errors='replace')
        tail = ' '.join(text.replace('\0', ' ').split())
        ending = f'ended with status {status}'
        return CommandResult(
            status == 0, f'{ending}: {tail}' if tail else ending
        )
