"""What a run measured."""

import collections
import math
import statistics

from tests.chaos.stories import FLAKY
from tests.chaos.upsets import met_by

# The most seconds from an acknowledged report to its last alarm.
_LIMITS = {'calm': 1, 'broker': 1, 'kill': 10, 'freeze': 10}


def lines(world, stories, upsets):
    webhooks, failures = world.receiver.webhooks, stories.failures
    deaths = [failure for failure in failures if failure.evacuated_at]
    distinct = len({webhook.id for webhook in webhooks})
    yield (
        f'{len(stories.acknowledged)} reports acknowledged, after '
        f'{stories.doors.retries} retries; {len(failures)} failures, '
        f'{len(deaths)} fenced; '
        f'{sum(len(death.evacuees) for death in deaths)} evacuations; '
        f'{len(stories.objects)} objects provisioned'
    )
    yield f'{distinct} deliveries, and {len(webhooks) - distinct} duplicates'
    mistaken = sum(len(failure.mistaken) for failure in failures)
    yield f'{mistaken} alarms for a server that had left, and their ends'
    counts = collections.Counter(upset.kind for upset in upsets)
    yield f'upsets: {dict(sorted(counts.items()))}'
    for title, spans in [
        ('its last alarm', _alarms(stories)),
        (
            'its host emptied',
            [(d.acknowledged_at, d.evacuated_at) for d in deaths],
        ),
    ]:
        yield f'seconds from an acknowledged report to {title}:'
        for kind, times in sorted(_by_upset(spans, upsets).items()):
            yield (
                f'  {kind:18} median {statistics.median(times):5.2f}, '
                f'maximum {max(times):5.2f}, of {len(times)}'
            )


def breaches(stories, upsets):
    for kind, times in _by_upset(_alarms(stories), upsets).items():
        if max(times) > _LIMITS.get(kind, math.inf):
            yield f'{kind}: an alarm took over {_LIMITS[kind]} s'


def _alarms(stories):
    """Of servers that never move, since no map follows without a broker."""
    return [
        (failure.acknowledged_at, failure.told_at)
        for failure in stories.failures
        if failure.host in FLAKY
    ]


def _by_upset(spans, upsets):
    times = collections.defaultdict(list)
    for start, end in spans:
        if start and end:
            label = '+'.join(sorted(met_by(upsets, start, end))) or 'calm'
            times[label].append(max(0, end - start))
    return times
