"""What a run measured."""

import collections
import math
import statistics

# Seconds after an upset in which its effects may still be felt.
_WAKE = 2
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
    counts = collections.Counter(upset.kind for upset in upsets)
    yield f'upsets: {dict(sorted(counts.items()))}'
    for title, spans in [
        ('its last alarm', [(f.acknowledged_at, f.told_at) for f in failures]),
        (
            'its host emptied',
            [(d.acknowledged_at, d.evacuated_at) for d in deaths],
        ),
    ]:
        yield f'seconds from an acknowledged report to {title}:'
        for kind, times in sorted(_by_upset(spans, upsets).items()):
            yield (
                f'  {kind:8} median {statistics.median(times):5.2f}, '
                f'maximum {max(times):5.2f}, of {len(times)}'
            )


def breaches(stories, upsets):
    spans = [(each.acknowledged_at, each.told_at) for each in stories.failures]
    for kind, times in _by_upset(spans, upsets).items():
        if max(times) > _LIMITS.get(kind, math.inf):
            yield f'{kind}: an alarm took over {_LIMITS[kind]} s'


def _by_upset(spans, upsets):
    times = collections.defaultdict(list)
    for start, end in spans:
        if start and end:
            kinds = {
                upset.kind
                for upset in upsets
                if upset.began < end and start < upset.ended + _WAKE
            }
            label = '+'.join(sorted(kinds)) or 'calm'
            times[label].append(max(0, end - start))
    return times
