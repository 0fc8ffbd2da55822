"""What a command is waiting for. It goes to stderr, beside the result."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Iterator
from typing import TextIO

from doctor.client.text import printable

POLL_SECONDS = 0.5  # between two looks at what a command waits for

_TICK = 1.0
_WIPE = '\r\x1b[K'


class Progress:
    """A terminal gets a line that ticks. A log gets only whole lines."""

    def __init__(self, stream: TextIO, quiet: bool) -> None:
        self.status = 'Working'  # for the line that ticks
        self._stream, self._quiet = stream, quiet
        is_dumb = os.environ.get('TERM') == 'dumb'
        self._ticks = stream.isatty() and not (quiet or is_dumb)
        self._lock = threading.RLock()
        self._is_drawn = False

    def say(self, line: str) -> None:
        if not self._quiet:
            self._write(printable(line) + '\n')

    def announce(self, status: str) -> None:
        """A wait that is likely to be long, so that a log has it too."""
        if status != self.status and not self._ticks:
            self.say(status)
        self.status = status

    @contextlib.contextmanager
    def ticking(self) -> Iterator[None]:
        if not self._ticks:
            yield
            return
        ended = threading.Event()
        ticker = threading.Thread(target=self._tick, args=[ended], daemon=True)
        ticker.start()
        try:
            yield
        finally:
            ended.set()
            ticker.join()
            self._write('')

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For a prompt."""
        with self._lock:
            self._write('')
            yield

    def _tick(self, ended: threading.Event) -> None:
        start = time.monotonic()
        while not ended.wait(_TICK):
            minutes, seconds = divmod(round(time.monotonic() - start), 60)
            line = printable(f'{minutes}:{seconds:02}  {self.status}')
            # A line that wraps cannot be wiped.
            width = shutil.get_terminal_size().columns - 1
            self._write(line[:width], stays=False)

    def _write(self, text: str, stays: bool = True) -> None:
        with self._lock:
            self._stream.write(_WIPE + text if self._is_drawn else text)
            self._stream.flush()
            self._is_drawn = not stays
