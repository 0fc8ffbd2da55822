"""Silences, for operators."""

import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Self

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import BadRequestError, NotFoundError
from doctor.core.http.routes import Route
from doctor.inspector import policy
from doctor.inspector.silences.queries import Silence
from doctor.inspector.tables import silences
from doctor.inventory import domains
from doctor.inventory.queries import HostDirectory

LONGEST = timedelta(days=30)


class NewSilence(inputs.Input, str_strip_whitespace=True, str_min_length=1):
    """It covers the faults that fit all of `host`, `domain` and `type`."""

    reason: inputs.Prose
    host: inputs.Name | None = None
    domain: inputs.Name | None = None
    type: Annotated[inputs.Name, inputs.ANY_CASE] | None = pydantic.Field(
        None, description='a pattern'
    )
    duration: float | None = pydantic.Field(
        None, gt=0, le=LONGEST.total_seconds(), description='in seconds'
    )
    expires_at: pydantic.AwareDatetime | None = None

    @pydantic.model_validator(mode='after')
    def _is_bounded(self) -> Self:
        if not (self.host or self.domain or self.type):
            raise ValueError('name a host, a domain or a type')
        if (self.duration is None) == (self.expires_at is None):
            raise ValueError('give either duration or expires_at')
        return self

    def end(self, now: datetime) -> datetime:
        end = self.expires_at or now + timedelta(seconds=self.duration or 0)
        if not now < end <= now + LONGEST:
            problem = f'must be within the next {LONGEST.days} days'
            raise BadRequestError(f'expires_at: {problem}')
        return end


class SilenceFilter(inputs.Page):
    expired: bool = pydantic.Field(False, description='list those too')


class SilenceList(pydantic.BaseModel):
    silences: list[Silence]


class SilencesApi:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._hosts = HostDirectory()

    def routes(self, keystone: Keystone) -> list[Route]:
        table: list[tuple[str, str, Callable[..., object], int]] = [
            ('GET', '/v1/silences', self.index, 200),
            ('POST', '/v1/silences', self.create, 201),
            ('DELETE', '/v1/silences/<silence_id>', self.end, 204),
        ]
        return [
            Route(method, path, view, keystone.identify, status)
            for method, path, view, status in table
        ]

    def index(self, caller: Caller, query: SilenceFilter) -> SilenceList:
        """List silences, newest first."""
        caller.require(policy.READ_SILENCES)
        select = sa.select(silences)
        if not query.expired:
            select = select.where(silences.c.expires_at > clock.now())
        with self._db.read() as connection:
            rows = paging.newest_first(
                connection, select, query, silences.c.id, silences.c.created_at
            )
        return SilenceList(silences=list(map(Silence.model_validate, rows)))

    def create(self, caller: Caller, body: NewSilence) -> Silence:
        """Silence the faults that open from now on. Open ones go on."""
        caller.require(policy.SILENCE)
        now = clock.now()
        with self._db.read() as connection:
            silence = Silence(
                id=str(uuid.uuid4()),
                owner=caller.name,
                reason=body.reason,
                host=body.host and self._host(connection, body.host),
                domain=body.domain and _domain(connection, body.domain),
                type=body.type,
                created_at=now,
                expires_at=body.end(now),
                ended_by=None,
            )
        self._db.write(lambda tx: tx.insert(silences, [dict(silence)]))
        return silence

    def end(self, caller: Caller, silence_id: str) -> None:
        """Let a silence expire now. What is still wrong then raises alarms."""
        caller.require(policy.SILENCE)
        chosen = silences.c.id == silence_id.strip().lower()

        def work(tx: Transaction) -> None:
            if not tx.execute(sa.select(silences).where(chosen)).first():
                raise NotFoundError(f'there is no silence {silence_id}')
            now = clock.now()
            tx.execute(
                silences.update()
                .where(chosen, silences.c.expires_at > now)
                .values(expires_at=now, ended_by=caller.name)
            )

        self._db.write(work)

    def _host(self, connection: sa.Connection, name: str) -> str:
        hosts = self._hosts.names(connection).candidates(name)
        if len(hosts) == 1:
            return hosts[0]
        problem = f'could be {" or ".join(hosts[:10])}'
        raise BadRequestError(
            f'host: {name!r} {problem if hosts else "is no compute host"}'
        )


def _domain(connection: sa.Connection, name: str) -> str:
    if found := domains.find(connection, name):
        return found
    raise BadRequestError(f'domain: there is none called {name!r}')
