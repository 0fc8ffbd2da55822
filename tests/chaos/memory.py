"""Whether the services' memory stays flat."""

import collections
import statistics

import psutil

_EVERY = 5
ALLOWED_GROWTH = 0.03


class Memory:
    def __init__(self, cluster):
        self._cluster = cluster
        self._megabytes = collections.defaultdict(list)

    def watch(self, is_over):
        while not is_over.wait(_EVERY):
            for replica, process in self._cluster.running.items():
                resident = psutil.Process(process.pid).memory_info().rss
                self._megabytes[replica].append(resident / 2**20)

    def thirds(self):
        """Each replica's medians. In the first third, caches fill."""
        return {
            replica: [
                statistics.median(samples[n * size : (n + 1) * size])
                for n in range(3)
            ]
            for replica, samples in sorted(self._megabytes.items())
            if (size := len(samples) // 3)
        }

    def breaches(self):
        if not (thirds := self.thirds()):
            yield 'the soak was too short to judge'
        for replica, (_, middle, last) in thirds.items():
            if last > middle * (1 + ALLOWED_GROWTH):
                yield f'{replica} grew from {middle:.1f} to {last:.1f} MB'
