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


class Lane(NamedTuple):
    project_id: str
    receiver: str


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
        self._prompt: set[Lane] = set()  # busy ones, by their last job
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
            start = time.monotonic()
            job()
            prompt = time.monotonic() - start < _PROMPT_SECONDS
            with self._lock:
                self._count(lane, -1)
                if prompt and lane in self._waiting:
                    self._prompt.add(lane)
                else:
                    self._prompt.discard(lane)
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
            total, project, own = (self._running[key] for key in _keys(lane))
            if not self._caps.allow(total, project, own, lane in self._prompt):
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
