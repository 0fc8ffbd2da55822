"""Parallel work, shared out so that no receiver or project can take it all."""

import collections
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

Job = Callable[[], None]  # it deals with its own errors

# The share of a cap up to which a receiver gets further connections. Those
# that hang thus leave room for those that answer, and both for first ones.
_SHARE_IF_UNKNOWN, _SHARE_IF_PROMPT = 0.25, 0.75
_PROMPT_SECONDS = 2


class Receiver(NamedTuple):
    """One host and port, as one project uses it."""

    project_id: str
    origin: str


class Caps(NamedTuple):
    total: int
    per_project: int
    per_receiver: int

    def allow(
        self, total: int, of_project: int, of_receiver: int, prompt: bool
    ) -> bool:
        """Whether one more may start beside so many that are running."""
        further = _SHARE_IF_PROMPT if prompt else _SHARE_IF_UNKNOWN
        share = further if of_receiver else 1
        return (
            of_receiver < self.per_receiver
            and of_project < self.per_project * share
            and total < self.total * share
        )


class FairPool:
    def __init__(self, caps: Caps) -> None:
        self._caps = caps
        self._threads = ThreadPoolExecutor(caps.total, 'webhook')
        self._lock = threading.Lock()
        # The receiver that was served longest ago comes first.
        self._waiting: dict[Receiver, collections.deque[Job]] = {}
        self._running: collections.Counter[Receiver | str | None] = (
            collections.Counter()
        )
        self._prompt: set[Receiver] = set()  # busy ones, by their last job
        self._open = True

    def submit(self, jobs: Iterable[tuple[Receiver, Job]]) -> None:
        with self._lock:
            for receiver, job in jobs:
                self._waiting.setdefault(receiver, collections.deque()).append(
                    job
                )
            turns = self._take_turns()
        self._start(turns)

    def close(self) -> None:
        """Finish the jobs that have begun, and drop the rest."""
        with self._lock:
            self._open = False
        self._threads.shutdown(cancel_futures=True)

    def _start(self, turns: Iterable[tuple[Receiver, Job]]) -> None:
        for turn in turns:
            try:
                self._threads.submit(self._work, *turn)
            except RuntimeError:
                if self._open:
                    raise

    def _work(self, receiver: Receiver, job: Job) -> None:
        while True:
            start = time.monotonic()
            job()
            prompt = time.monotonic() - start < _PROMPT_SECONDS
            with self._lock:
                self._count(receiver, -1)
                if prompt and receiver in self._waiting:
                    self._prompt.add(receiver)
                else:
                    self._prompt.discard(receiver)
                turns = self._take_turns()
            if not turns:
                return
            (receiver, job), *others = turns
            self._start(others)

    def _take_turns(self) -> list[tuple[Receiver, Job]]:
        """Take a job from each receiver in turn, up to the caps."""
        turns = []
        receivers = collections.deque(self._waiting if self._open else ())
        while receivers:
            receiver = receivers.popleft()
            total, project, own = (
                self._running[key] for key in _keys(receiver)
            )
            if not self._caps.allow(
                total, project, own, receiver in self._prompt
            ):
                continue
            jobs = self._waiting.pop(receiver)
            turns.append((receiver, jobs.popleft()))
            self._count(receiver, 1)
            if jobs:
                self._waiting[receiver] = jobs
                receivers.append(receiver)
        return turns

    def _count(self, receiver: Receiver, step: int) -> None:
        for key in _keys(receiver):
            self._running[key] += step
            if not self._running[key]:
                del self._running[key]


def _keys(receiver: Receiver) -> tuple[None, str, Receiver]:
    """What it counts towards: the total, its project and itself."""
    return None, receiver.project_id, receiver
