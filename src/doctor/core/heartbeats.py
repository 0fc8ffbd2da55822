"""Each replica's word, in the database, that it lives and how it fares."""

import enum
import time
from collections.abc import Iterable
from datetime import datetime

import pydantic
import sqlalchemy as sa

from doctor.core import clock, schema
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime

_MISSED_BEATS = 3.5
_KEPT_FOR = 24 * 3600  # a replica that is silent for so long is gone
_PURGE_INTERVAL = 3600
_TROUBLED_INTERVAL = 1  # so that the end of trouble shows soon


class State(enum.StrEnum):
    UP = 'up'
    IMPAIRED = 'impaired'  # it works, but lacks something
    STALLED = 'stalled'
    STOPPED = 'stopped'  # by a signal
    DOWN = 'down'  # its heartbeat is overdue
    ABSENT = 'absent'  # of a service with no replica


heartbeats = schema.table(
    'heartbeats',
    schema.key('service', schema.Word),
    schema.key('host', schema.Name),
    schema.required('state', schema.word_of(State)),
    schema.optional('problem', schema.Text),
    schema.required('started_at', schema.Time),
    schema.required('seen_at', schema.Time),
    schema.required('expires_at', schema.Time),
)

_RENEW = heartbeats.update().where(
    heartbeats.c.service == sa.bindparam('own_service'),
    heartbeats.c.host == sa.bindparam('own_host'),
)


class Replica(pydantic.BaseModel):
    service: str
    host: str | None = pydantic.Field(
        default=None, description='its [DEFAULT] host; null if absent'
    )
    state: State
    problem: str | None = None
    started_at: datetime | None = None
    seen_at: datetime | None = None


class Heartbeat:
    """The last part of a service, so that it speaks for one that is ready."""

    def __init__(self, runtime: Runtime, service: str) -> None:
        self._db = runtime.db
        self._health = runtime.health
        self._service = service
        self._host = runtime.conf.host[: schema.NAME_LENGTH]
        self._interval: float = runtime.conf.heartbeat_interval
        self._started_at = clock.now()
        self._said: tuple[State, str | None] | None = None
        self._beat_due = self._purge_due = 0.0
        self._loop = Loop('heartbeat', self._beat, self._interval)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()
        self._db.write(lambda tx: self._store(tx, State.STOPPED, None))

    def _beat(self) -> float:
        now, condition = time.monotonic(), self._condition()
        if condition != self._said or now >= self._beat_due:
            self._db.write(lambda tx: self._store(tx, *condition))
            self._said, self._beat_due = condition, now + self._interval
        if now >= self._purge_due:
            self._db.write(_forget_the_gone)
            self._purge_due = now + _PURGE_INTERVAL
        rest = self._beat_due - now
        is_well = condition[0] is State.UP
        return rest if is_well else min(rest, _TROUBLED_INTERVAL)

    def _condition(self) -> tuple[State, str | None]:
        if stall := self._health.stall():
            return State.STALLED, stall
        if lacks := self._health.impairments(self._service):
            return State.IMPAIRED, '; '.join(lacks)
        return State.UP, None

    def _store(
        self, tx: Transaction, state: State, problem: str | None
    ) -> None:
        news = {
            'state': state,
            'problem': problem,
            'started_at': self._started_at,
            'seen_at': clock.now(),
            'expires_at': clock.after(_MISSED_BEATS * self._interval),
        }
        service, host = self._service, self._host
        if not tx.changes(_RENEW, own_service=service, own_host=host, **news):
            tx.insert(heartbeats, [{'service': service, 'host': host, **news}])


def replicas(
    connection: sa.Connection, services: Iterable[str]
) -> list[Replica]:
    """By service and host, with at least one entry for each of `services`."""
    found, now = [], clock.now()
    for row in connection.execute(sa.select(heartbeats)):
        fields = row._asdict()
        if row.expires_at <= now and row.state is not State.STOPPED:
            fields['state'] = State.DOWN
        found.append(Replica(**fields))
    absent = set(services).difference(each.service for each in found)
    found += [Replica(service=name, state=State.ABSENT) for name in absent]
    return sorted(found, key=lambda each: (each.service, each.host))


def _forget_the_gone(tx: Transaction) -> None:
    is_gone = heartbeats.c.expires_at < clock.after(-_KEPT_FOR)
    tx.execute(heartbeats.delete().where(is_gone))
