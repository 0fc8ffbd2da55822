"""`python -m tools.diagrams` draws the states in docs/architecture.md.

A machine that declares its transitions is read. One that does not is run.
"""

import enum
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from doctor.drivers.nova.moves import Guest, Kind, Migration
from doctor.inspector.evacuation import plan
from doctor.inspector.evacuation.record import UNSETTLED, Evacuation, Stage
from doctor.inspector.evacuation.rules import ENDS_AS, Rules
from doctor.inspector.faults import fault
from doctor.inspector.recovery.server_plan import Step
from doctor.inventory.model import Flavor, Server
from doctor.maintenance.rules import session, window
from doctor.provisioning.baremetal import states as node
from doctor.provisioning.blocks import entry

PAGE = Path(__file__).parents[1] / 'docs/architecture.md'

_PLACE = re.compile(r'(<!-- diagram: (\w+) -->\n).*?(<!-- end -->)', re.DOTALL)
_CROWD = 5  # more arrows of one kind than this are drawn as one
_THEN = datetime(2030, 1, 1, tzinfo=UTC)


class Arrow(NamedTuple):
    source: str
    label: str
    target: str


def _declared(table: Mapping[tuple[Any, enum.Enum], str]) -> Iterator[Arrow]:
    for (source, signal), target in table.items():
        yield Arrow(source, signal.name.lower().replace('_', ' '), target)


def _block_arrows() -> Iterator[Arrow]:
    act = entry.Act(_THEN)
    calls: dict[str, Callable[[entry.Entry], object]] = {
        'add': lambda e: e.add('x', act, timeout=1),
        'complete': lambda e: e.report('x', entry.State.DONE, act),
        'fail': lambda e: e.report('x', entry.State.FAILED, act),
        'remove': lambda e: e.report('x', entry.State.REMOVED, act),
        'timeout': lambda e: e.expire(_THEN + timedelta(days=1)),
    }
    for state, (label, call) in itertools.product(entry.State, calls.items()):
        block = entry.Block('x', 1, state, _THEN, _THEN, _THEN, '', '')
        tried = entry.Entry(entry.Key('port', 'id'), entry.Status.DOWN)
        tried.blocks['x'] = block
        call(tried)
        yield Arrow(state, label, tried.blocks['x'].state)


def _sightings() -> Iterator[tuple[Server | None, list[Migration]]]:
    """What Nova may say of a server whose host is `dead`."""
    yield None, []
    flavor = Flavor('small', 1, 512, 1, 0)
    for host, state, task, status in itertools.product(
        ['dead', 'other'],
        [*ENDS_AS, 'error'],
        [None, 'rebuilding', 'migrating'],
        [None, 'accepted', 'done', 'failed'],
    ):
        server = Server(
            'id', 'name', 'p', 'u', host, state, task, flavor, _THEN
        )
        records = [
            Migration('new', 'id', Kind.EVACUATION, each, 'dead', None, _THEN)
            for each in filter(None, [status])
        ]
        yield server, records


def _evacuation_arrows() -> Iterator[Arrow]:
    rules = Rules(enabled=True, by_default=True)
    limit = timedelta(minutes=1)
    sightings = list(_sightings())
    for stage, was, tries, step, now in itertools.product(
        Stage, ENDS_AS, [0, 1000], Step, [_THEN, _THEN + 2 * limit]
    ):
        own = Evacuation('fault', 'id', was, 0, None, _THEN, stage, '', tries)
        if own.ended_untried:
            yield Arrow(stage, 'untried, and a new proof', Stage.QUEUED)
        if stage not in UNSETTLED:
            continue
        situation = plan.Situation('dead', now, limit, limit)
        for server, records in sightings:
            move: plan.Move | None
            if stage is Stage.QUEUED:
                guest = Guest(server, {}) if server else None
                move = plan.start(own, step, guest, records, rules, situation)
            else:
                move = plan.follow(own, step, records, server, situation)
            if move:
                yield Arrow(stage, '', move.stage)


def machines() -> dict[str, tuple[enum.StrEnum, Iterable[Arrow]]]:
    """Each one's first state and its arrows, by its name on the page."""
    return {
        'fault': (fault.State.SILENCED, _declared(fault.TRANSITIONS)),
        'evacuation': (Stage.QUEUED, _evacuation_arrows()),
        'session': (
            session.SessionState.SCHEDULED,
            _declared(session.TRANSITIONS),
        ),
        'window': (window.State.PENDING, _declared(window.TRANSITIONS)),
        'block': (entry.State.WAITING, _block_arrows()),
        'node': (node.State.ENROLLED, _declared(node.TRANSITIONS)),
    }


def draw(first: enum.StrEnum, arrows: Iterable[Arrow]) -> str:
    """In Mermaid, the states that can be reached from the first."""
    known = set(arrows)
    reached: set[str] = {first}
    while new := {a.target for a in known if a.source in reached} - reached:
        reached |= new
    states: list[str] = [state for state in type(first) if state in reached]
    kinds = defaultdict(list)
    for source, target in itertools.product(states, states):
        for arrow in sorted(known):
            if (arrow.source, arrow.target) == (source, target):
                kinds[arrow.label, target].append(source)

    names = {state: state.replace(' ', '_') for state in states}
    lines = []
    for (label, target), sources in kinds.items():
        if label and len(sources) > _CROWD:
            others = ', '.join(s for s in states if s not in sources)
            crowd = f'any state but {others}' if others else 'any state'
            names.setdefault(crowd, f'any{len(names)}')
            sources = [crowd]
        lines += [
            f'{names[source]} --> {names[target]}' + (label and f': {label}')
            for source in sources
            if source != target
        ]
    titles = [f'state "{t}" as {n}' for t, n in names.items() if t != n]
    body = '\n    '.join([*titles, f'[*] --> {names[first]}', *lines])
    return f'```mermaid\nstateDiagram-v2\n    {body}\n```\n'


def redrawn(page: str) -> str:
    drawn = {name: draw(*machine) for name, machine in machines().items()}
    page = _PLACE.sub(lambda m: m[1] + drawn.pop(m[2]) + m[3], page)
    if drawn:
        raise ValueError(f'the page has no place for {", ".join(drawn)}')
    return page


if __name__ == '__main__':
    PAGE.write_text(redrawn(PAGE.read_text()))
