"""Parallel work, shared out so that no receiver or project can take it all."""

import collections
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

Job = Callable[[], None]  # it deals with its own errors

# A receiver's further connections may take this share of a cap. The rest is
# kept for first connections, so that many must hang before another waits.
_SHARE_FOR_SPEED = 0.25


class Lane(NamedTuple):
    project_id: str
    receiver: str


class Caps(NamedTuple):
    total: int
    per_project: int
    per_receiver: int

    def allow(self, total: int, of_project: int, of_receiver: int) -> bool:
        """Whether one more may start beside so many that are running."""
        share = _SHARE_FOR_SPEED if of_receiver else 1
        return (
            of_receiver < self.per_receiver
            and of_project < self.per_project * share
            and total < self.total * share
        )


class Lanes:
    def __init__(self, caps: Caps) -> None:
        self._caps = caps
        self._pool = ThreadPoolExecutor(caps.total, 'webhook')
        self._lock = threading.Lock()
        # The lane that was served longest ago comes first.
        self._waiting: dict[Lane, collections.deque[Job]] = {}
        self._running: collections.Counter[Lane | str | None] = (
            collections.Counter()
        )
        self._open = True

    def submit(self, jobs: Iterable[tuple[Lane, Job]]) -> None:
        with self._lock:
            for lane, job in jobs:
                self._waiting.setdefault(lane, collections.deque()).append(job)
            turns = self._take_turns()
        self._start(turns)

    def close(self) -> None:
        """Finish the jobs that have begun, and drop the rest."""
        with self._lock:
            self._open = False
        self._pool.shutdown(cancel_futures=True)

    def _start(self, turns: Iterable[tuple[Lane, Job]]) -> None:
        for turn in turns:
            try:
                self._pool.submit(self._work, *turn)
            except RuntimeError:
                if self._open:
                    raise

    def _work(self, lane: Lane, job: Job) -> None:
        while True:
            job()
            with self._lock:
                self._count(lane, -1)
                turns = self._take_turns()
            if not turns:
                return
            (lane, job), *others = turns
            self._start(others)

    def _take_turns(self) -> list[tuple[Lane, Job]]:
        """Go round the lanes, a job from each, until the caps are reached."""
        turns = []
        lanes = collections.deque(self._waiting if self._open else ())
        while lanes:
            lane = lanes.popleft()
            counts = (self._running[key] for key in _keys(lane))
            if not self._caps.allow(*counts):
                continue
            jobs = self._waiting.pop(lane)
            turns.append((lane, jobs.popleft()))
            self._count(lane, 1)
            if jobs:
                self._waiting[lane] = jobs
                lanes.append(lane)
        return turns

    def _count(self, lane: Lane, step: int) -> None:
        for key in _keys(lane):
            self._running[key] += step
            if not self._running[key]:
                del self._running[key]


def _keys(lane: Lane) -> tuple[None, str, Lane]:
    """What it counts towards: the total, its project and itself."""
    return None, lane.project_id, lane
