"""Telling work that has stalled from work that waits for something outside.

Watched shows life whenever it turns to the database or ends an outside call.
While it waits for such a call, or for jobs that it gave to a `Pool`, its clock
stands still: a restart would not bring Nova or the broker back.
"""

import contextlib
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec('P')
T = TypeVar('T')


class Watched:
    """One round of a loop, or one job."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.thread = threading.get_ident()
        self.last_sign = time.monotonic()
        self.waits: set[object] = set()

    def whereabouts(self) -> str:
        frame = sys._current_frames().get(self.thread)
        if frame is None or self.last_sign == -math.inf:
            return 'its thread has ended'
        return ''.join(traceback.format_stack(frame)).rstrip()

    def begin_wait(self) -> object:
        self.waits.add(wait := object())
        return wait

    def end_wait(self, wait: object) -> None:
        self.last_sign = time.monotonic()
        self.waits.discard(wait)


class _Current(threading.local):
    work: Watched | None = None


# These belong to the process, as the threads and the watchdog do.
_current = _Current()
_under_way: set[Watched] = set()


@contextlib.contextmanager
def working(name: str) -> Iterator[None]:
    """Have the block watched. Anyone may read `name`, so it names no host."""
    outer, work = _current.work, Watched(name)
    _current.work = work
    _under_way.add(work)
    try:
        yield
    finally:
        _under_way.discard(work)
        _current.work = outer


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """For a call whose length is up to something outside this process."""
    if (work := _current.work) is None:
        yield
        return
    wait = work.begin_wait()
    try:
        yield
    finally:
        work.end_wait(wait)


def show_life() -> None:
    if work := _current.work:
        work.last_sign = time.monotonic()


@contextlib.contextmanager
def vital(name: str) -> Iterator[None]:
    """For the whole of a thread, whose death is a stall without end."""
    try:
        yield
    except BaseException:
        remains = Watched(name)
        remains.last_sign = -math.inf
        _under_way.add(remains)
        raise


def stalled(seconds: float) -> list[Watched]:
    since = time.monotonic() - seconds
    return [
        work
        for work in _under_way.copy()
        if not work.waits and work.last_sign < since
    ]


class Pool(ThreadPoolExecutor):
    """Its jobs are watched, in place of the work that may wait for them."""

    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads, name)
        self._name = name

    def submit(
        self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]:
        def watched() -> T:
            with working(self._name):
                return job(*args, **kwargs)

        future = super().submit(watched)
        if giver := _current.work:
            wait = giver.begin_wait()
            future.add_done_callback(lambda _: giver.end_wait(wait))
        return future
