"""One object of the ledger, and what each call does to it. No I/O."""

import enum
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from doctor.provisioning.blocks.ports.hold import Hold

MAX_BLOCKS = 100


class Status(enum.StrEnum):
    DOWN = 'DOWN'
    BUILD = 'BUILD'  # some of its entities are done
    ERROR = 'ERROR'  # one of them has failed
    ACTIVE = 'ACTIVE'
    CANCELLED = 'CANCELLED'


class State(enum.StrEnum):
    WAITING = 'waiting'
    OVERDUE = 'overdue'
    FAILED = 'failed'
    DONE = 'done'
    REMOVED = 'removed'


class Outcome(enum.StrEnum):
    ADDED = 'added'
    LIFTED = 'lifted'
    REMOVED = 'removed'
    FAILED = 'failed'
    REPEATED = 'repeated'
    STALE = 'stale'  # about an older generation, binding or address
    EARLY = 'early'  # about a generation that has not been added yet
    NOT_BLOCKED = 'not_blocked'
    GONE = 'gone'
    INVALID = 'invalid'


BLOCKED = (Status.DOWN, Status.BUILD, Status.ERROR)
TROUBLE = (State.OVERDUE, State.FAILED)
OPEN = (State.WAITING, *TROUBLE)


class TooManyBlocksError(ValueError):
    def __init__(self) -> None:
        super().__init__(f'an object may have {MAX_BLOCKS} entities at most')


class Key(NamedTuple):
    type: str  # has no slash
    id: str

    def __str__(self) -> str:
        return f'{self.type}/{self.id}'


class Act(NamedTuple):
    """Who changes something, when and why."""

    at: datetime
    by: str = 'doctor'
    detail: str = ''

    def saying(self, detail: str) -> 'Act':
        return self._replace(detail=detail)


@dataclass(frozen=True)
class Block:
    """It stays after its end, to recognise late and repeated calls by."""

    entity: str
    generation: int
    state: State
    since: datetime
    deadline: datetime | None
    changed_at: datetime
    changed_by: str
    detail: str


class News(NamedTuple):
    what: Literal['complete', 'failed', 'overdue', 'cancelled']
    block: Block


@dataclass
class Entry:
    key: Key
    status: Status | None = None  # None: it is not in the ledger
    project_id: str | None = None
    since: datetime | None = None  # when it was last blocked
    blocks: dict[str, Block] = field(default_factory=dict)  # by lower case
    hold: Hold | None = None
    alarmed: bool = False  # its latest event told of trouble
    news: list[News] = field(default_factory=list)

    def copy(self) -> 'Entry':
        return replace(self, blocks=dict(self.blocks), news=[])

    def block(self, entity: str) -> Block | None:
        return self.blocks.get(entity.lower())

    @property
    def open_blocks(self) -> list[Block]:
        return [block for block in self.blocks.values() if block.state in OPEN]

    @property
    def is_held(self) -> bool:
        return self.hold is not None and not self.hold.over

    @property
    def owed(self) -> Literal['release', 'error'] | None:
        """What Neutron has yet to be asked to do with a port that it holds."""
        if self.hold is None or self.hold.over:
            return None
        if self.status is Status.ACTIVE:
            return 'release'
        troubled = {k for k, b in self.blocks.items() if b.state in TROUBLE}
        fatal = troubled.intersection(self.hold.fatal)
        return 'error' if fatal and self.hold.port.status != 'ERROR' else None

    def add(
        self,
        entity: str,
        act: Act,
        timeout: float | None,
        generation: int | None = None,
    ) -> Outcome:
        old = self.block(entity)
        if old and generation is None and old.state in OPEN:
            return Outcome.REPEATED
        if old and generation is not None and generation <= old.generation:
            same = generation == old.generation
            return Outcome.REPEATED if same else Outcome.STALE
        if old is None and len(self.blocks) >= MAX_BLOCKS:
            raise TooManyBlocksError
        self.renew(entity, act, timeout, generation or 1)
        return Outcome.ADDED

    def renew(
        self,
        entity: str,
        act: Act,
        timeout: float | None,
        at_least: int = 1,
    ) -> None:
        """Begin a new generation, whatever has become of the last."""
        old = self.block(entity)
        if self.status not in BLOCKED:
            self.status, self.since = Status.DOWN, act.at
        self.blocks[entity.lower()] = Block(
            entity=old.entity if old else entity,
            generation=max(at_least, old.generation + 1 if old else 1),
            state=State.WAITING,
            since=act.at,
            deadline=act.at + timedelta(seconds=timeout) if timeout else None,
            changed_at=act.at,
            changed_by=act.by,
            detail=act.detail,
        )

    def report(
        self,
        entity: str,
        state: Literal[State.DONE, State.FAILED, State.REMOVED],
        act: Act,
        generation: int | None = None,
    ) -> Outcome:
        block = self.block(entity)
        if self.status is None:
            return Outcome.GONE
        if block is None:
            return Outcome.NOT_BLOCKED
        if generation is not None and generation != block.generation:
            late = generation < block.generation
            return Outcome.STALE if late else Outcome.EARLY
        if block.state is state:
            return Outcome.REPEATED
        if block.state not in OPEN:
            return Outcome.NOT_BLOCKED
        block = self._move(block, state, act)
        if state is State.FAILED:
            self._tell(News('failed', block))
        return Outcome.LIFTED if state is State.DONE else Outcome(state)

    def expire(self, now: datetime) -> None:
        for block in self.open_blocks:
            due = block.deadline is not None and block.deadline <= now
            if due and block.state is State.WAITING:
                act = Act(now, detail=block.detail)
                late = self._move(block, State.OVERDUE, act)
                self._tell(News('overdue', late))

    def cancel(self, act: Act) -> None:
        """Give it up unfinished. That is news only if an alarm may be on."""
        blocks = sorted(self.open_blocks, key=lambda b: b.state not in TROUBLE)
        removed = [self._move(block, State.REMOVED, act) for block in blocks]
        if self.status in BLOCKED:
            self.status = Status.CANCELLED
        if removed and self.alarmed:
            self._tell(News('cancelled', removed[0]))

    def delete(self, act: Act) -> None:
        self.cancel(act)
        self.status = None

    def conclude(self) -> None:
        """Set the status, once all of a transaction's calls are made."""
        if self.status not in BLOCKED:
            return
        assert self.since
        latest = sorted(self.blocks.values(), key=lambda b: b.changed_at)
        states = {b.state for b in latest if b.changed_at >= self.since}
        if not self.open_blocks:
            self.status = Status.ACTIVE
            self._tell(News('complete', latest[-1]))
        elif State.FAILED in states:
            self.status = Status.ERROR
        else:
            self.status = Status.BUILD if State.DONE in states else Status.DOWN

    def _tell(self, news: News) -> None:
        self.news.append(news)
        self.alarmed = news.what in ('failed', 'overdue')

    def _move(self, block: Block, state: State, act: Act) -> Block:
        self.blocks[block.entity.lower()] = moved = replace(
            block,
            state=state,
            # Replicas' clocks differ.
            changed_at=max(act.at, block.changed_at),
            changed_by=act.by,
            detail=act.detail,
        )
        return moved
