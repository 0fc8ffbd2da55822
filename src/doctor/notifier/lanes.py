"""Parallel work, with a cap for each key so that none can take it all."""

import collections
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor

Job = Callable[[], None]  # it deals with its own errors


class Lanes:
    def __init__(self, threads: int, threads_per_key: int) -> None:
        self._cap = threads_per_key
        self._pool = ThreadPoolExecutor(threads, 'webhook')
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, collections.deque[Job]] = {}
        self._workers: collections.Counter[Hashable] = collections.Counter()
        self._open = True

    def submit(self, key: Hashable, job: Job) -> None:
        with self._lock:
            self._waiting.setdefault(key, collections.deque()).append(job)
            if self._open and self._workers[key] < self._cap:
                self._workers[key] += 1
                self._pool.submit(self._work, key)

    def close(self) -> None:
        """Finish the jobs that have begun, and drop the rest."""
        with self._lock:
            self._open = False
        self._pool.shutdown(cancel_futures=True)

    def _work(self, key: Hashable) -> None:
        while job := self._next(key):
            job()

    def _next(self, key: Hashable) -> Job | None:
        with self._lock:
            if self._open and self._waiting[key]:
                return self._waiting[key].popleft()
            self._workers[key] -= 1
            if not self._workers[key]:
                del self._workers[key], self._waiting[key]
            return None
