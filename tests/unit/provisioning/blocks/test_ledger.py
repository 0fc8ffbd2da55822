"""Whatever the order, an object completes once, and when it should."""

import collections
import random
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from doctor.cmd import options
from doctor.core import clock
from doctor.core.bus import Outbox, messages
from doctor.messages import ProvisioningNews
from doctor.provisioning.blocks.entry import Act, Entry, Key, State
from doctor.provisioning.blocks.intake import Intake

ENTITIES = ('DHCP', 'L2', 'switch')


def call(id, entity, generation):
    return {
        'object_type': 'disk',
        'object_id': id,
        'entity': entity,
        'generation': generation,
    }


@pytest.fixture
def intakes(db):
    """Replicas share nothing but the database."""
    conf = options.load(['--config-file=/dev/null'])
    runtime = types.SimpleNamespace(conf=conf, db=db, outbox=Outbox(None))
    return [Intake(runtime) for _ in range(6)]


def completions(db):
    with db.read() as connection:
        bodies = connection.scalars(sa.select(messages.c.body)).all()
    return collections.Counter(
        event.object_id
        for body in bodies
        for event in ProvisioningNews.model_validate_json(body).events
        if event.what == 'complete'
    )


def all_at_once(intakes, calls, chance):
    """Each call comes up to three times, in batches that overlap."""
    calls = [each for each in calls for _ in range(chance.randint(1, 3))]
    chance.shuffle(calls)
    batches = []
    for action in ('add', 'complete', 'fail', 'remove'):
        items = [item for kind, item in calls if kind == action]
        while items:
            size = chance.choice([1, 1, 2, 8])
            batches.append((chance.choice(intakes), action, items[:size]))
            items = items[size:]
    chance.shuffle(batches)
    with ThreadPoolExecutor(len(intakes)) as pool:
        list(pool.map(lambda b: b[0].take(*b[1:], 'test'), batches))


@pytest.mark.parametrize('seed', range(2))
def test_no_completion_is_early_missing_or_second(db, intakes, seed):
    chance = random.Random(seed)
    ids = [f'disk-{number}' for number in range(8)]
    blocks = [(id, entity) for id in ids for entity in ENTITIES]

    def noise(generation):
        """Repeated additions, and all that can be said of the past."""
        calls = [('add', call(*block, generation)) for block in blocks]
        calls += [('fail', call(*block, generation)) for block in blocks]
        calls += [
            (action, call(*block, old))
            for block in blocks
            for action in ('add', 'complete', 'remove')
            for old in range(1, generation)
        ]
        return chance.sample(calls, len(blocks))

    def lifts(chosen, generation):
        return [
            (chance.choice(['complete', 'remove']), call(*block, generation))
            for block in chosen
        ]

    for generation in (1, 2, 3):
        adds = [('add', call(*block, generation)) for block in blocks]
        all_at_once(intakes, adds, chance)
        last = [
            (id, entity)
            for id in ids
            for entity in chance.sample(ENTITIES, chance.randint(1, 3))
        ]
        others = [block for block in blocks if block not in last]

        all_at_once(
            intakes, lifts(others, generation) + noise(generation), chance
        )
        assert completions(db) == collections.Counter(ids * (generation - 1))

        all_at_once(
            intakes, lifts(last, generation) + noise(generation), chance
        )
        assert completions(db) == collections.Counter(ids * generation)


def test_two_replicas_that_finish_at_once_make_one_event(db, intakes):
    ids = [str(number) for number in range(40)]
    pair = list(zip(intakes, ENTITIES[:2], strict=False))
    intakes[0].take(
        'add', [call(i, e, 1) for i in ids for _, e in pair], 'test'
    )

    with ThreadPoolExecutor(2) as pool:
        for id in ids:
            rivals = [
                pool.submit(
                    intake.take, 'complete', [call(id, entity, 1)], 'it'
                )
                for intake, entity in pair
            ]
            statuses = [rival.result()[0].status for rival in rivals]
            assert sorted(statuses) == ['ACTIVE', 'BUILD']

    assert completions(db) == collections.Counter(ids)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(['add', State.DONE, State.FAILED, State.REMOVED]),
            st.sampled_from([*ENTITIES, 'dhcp']),
            st.sampled_from([None, 1, 2, 3]),
        ),
        max_size=40,
    )
)
def test_an_entry_completes_exactly_when_its_last_block_goes(calls):
    entry, generations, waiting = Entry(Key('disk', 'a')), {}, set()
    for action, entity, generation in calls:
        name, was_blocked = entity.lower(), bool(waiting)
        current = generations.get(name, 0)
        if action == 'add':
            entry.add(entity, Act(clock.now()), None, generation)
            wanted = generation or current + (name not in waiting)
            if wanted > current:
                generations[name] = wanted
                waiting.add(name)
        else:
            entry.report(entity, action, Act(clock.now()), generation)
            if action is not State.FAILED and generation in (None, current):
                waiting.discard(name)
        entry.conclude()

        completed = [news.what for news in entry.news].count('complete')
        assert completed == (was_blocked and not waiting)
        assert {b.entity.lower() for b in entry.open_blocks} == waiting
        entry = entry.copy()
