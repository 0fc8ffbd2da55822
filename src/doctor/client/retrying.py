"""A thread that sends reports until each is acknowledged."""

import abc
import itertools
import logging
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self

from doctor.client.errors import ClientError

LOG = logging.getLogger(__name__)

_BATCH = 500
_FIRST_RETRY, _SLOWEST_RETRY = 0.2, 5.0
# Repeating what Doctor finds wrong would hold up all the rest.
_REFUSALS = ('doctor.bad_request', 'doctor.too_large')

Reports = dict[Any, Any]  # the latest word about each subject


class Reporter(abc.ABC):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._chores: list[Callable[[], None]] = [self._list_what_is_done]
        self._waiting: Reports = {}
        self._busy = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns at once, whether or not Doctor can be reached."""
        self._thread.start()

    def stop(self) -> None:
        """What is not yet acknowledged is left to the next start."""
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until all is acknowledged, and tell whether it is."""
        with self._changed:
            return self._changed.wait_for(
                lambda: not (self._busy or self._has_work()), timeout
            )

    @abc.abstractmethod
    def _already_done(self) -> Reports: ...

    @abc.abstractmethod
    def _send(self, reports: Reports) -> Iterable[Hashable]:
        """Returns the subjects that are to be reported again."""

    def _report(self, subject: Hashable, word: object) -> None:
        with self._changed:
            self._waiting[subject] = word
            self._changed.notify_all()

    def _before_any_report(self, chore: Callable[[], None]) -> None:
        with self._changed:
            self._chores.append(chore)
            self._changed.notify_all()

    def _list_what_is_done(self) -> None:
        self._put_back(self._already_done())

    def _put_back(self, reports: Reports) -> None:
        """At the end of the line, unless there is newer word."""
        with self._changed:
            for subject, word in reports.items():
                self._waiting.setdefault(subject, word)

    def _has_work(self) -> bool:
        return bool(self._chores or self._waiting)

    def _run(self) -> None:
        delay = _FIRST_RETRY
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(
                    lambda: self._has_work() or self._stopping.is_set()
                )
                if self._stopping.is_set():
                    return
                self._busy = True
            try:
                refused_again = self._step()
            except Exception as error:
                LOG.warning('Cannot report to Doctor yet: %s', error)
                self._stopping.wait(delay)
                delay = min(2 * delay, _SLOWEST_RETRY)
            else:
                delay = _FIRST_RETRY
                self._stopping.wait(1 if refused_again else 0)

    def _step(self) -> bool:
        """Tell whether all that it sent must be sent again."""
        if self._chores:
            try:
                self._chores[0]()
            except ClientError as error:
                if error.code not in _REFUSALS:
                    raise
                LOG.error('Doctor refuses this agent: %s', error)
            del self._chores[0]
            return False
        with self._changed:
            subjects = list(itertools.islice(self._waiting, _BATCH))
            reports = {each: self._waiting.pop(each) for each in subjects}
        again = reports
        try:
            again = {each: reports[each] for each in self._deliver(reports)}
        finally:
            self._put_back(again)
        return len(again) == len(reports)

    def _deliver(self, reports: Reports) -> list[Hashable]:
        """A refused batch is halved, so that only what is wrong is lost."""
        try:
            return list(self._send(reports))
        except ClientError as error:
            if error.code not in _REFUSALS:
                raise
            if len(reports) == 1:
                LOG.error('Doctor refuses the report %r: %s', *reports, error)
                return []
        items = list(reports.items())
        halves = dict(items[::2]), dict(items[1::2])
        return [each for half in halves for each in self._deliver(half)]
