"""The route by which a drill comes in."""

import logging
import uuid
from datetime import timedelta
from typing import Annotated

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import errors, inputs
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.drivers import webhook
from doctor.inventory import queries as inventory
from doctor.messages import Drill, DrillReported
from doctor.monitor import policy
from doctor.monitor.drills import records

LOG = logging.getLogger(__name__)

PER_MINUTE = 120  # in the whole cloud


def _base_url(text: str) -> str:
    url = webhook.parse_url(text.strip())
    if url.auth or url.query or url.fragment:
        raise ValueError('must have no user, query or fragment')
    return url.url.rstrip('/')


class NewDrill(inputs.Input):
    receiver: Annotated[inputs.Prose, pydantic.AfterValidator(_base_url)] = (
        pydantic.Field(description='the webhook goes to /drills/{id} under it')
    )
    host: inputs.Name | None = pydantic.Field(
        None, description='to look up in the map; by default the first'
    )
    timeout: float = pydantic.Field(
        10, gt=0, le=60, description='seconds after which it is dropped'
    )
    dry_run: bool = pydantic.Field(False, description='check, and send none')


class StartedDrill(pydantic.BaseModel):
    id: str | None = pydantic.Field(description='none in a dry run')
    host: str


class DrillDoor:
    def __init__(self, runtime: Runtime, keystone: Keystone | None) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._keystone = keystone
        self._hosts = inventory.HostDirectory()

    def routes(self) -> list[Route]:
        return [Route('POST', '/v1/drills', self.start, self._identify)]

    def start(self, caller: Caller, body: NewDrill) -> StartedDrill:
        """Send a drill, which changes nothing and fires no alarm."""
        arrival, id = clock.now(), str(uuid.uuid4())
        caller.require(policy.DRILL)

        def work(tx: Transaction) -> StartedDrill:
            _limit_drills(tx.connection)
            host = self._host(tx.connection, body.host)
            if body.dry_run:
                return StartedDrill(id=None, host=host)
            drill = Drill(
                id=id,
                host=host,
                project_id=caller.project_id,
                # So it is never the URL of anybody's alarm.
                url=f'{body.receiver}/drills/{id}',
                received_at=arrival,
                expires_at=arrival + timedelta(seconds=body.timeout),
            )
            self._outbox.send_ahead(tx, DrillReported(drill=drill))
            records.store(tx, drill, caller.name)
            return StartedDrill(id=id, host=host)

        started = self._db.write(work)
        if started.id:
            LOG.info('Stored from %s: drill %s', caller.name, id)
        return started

    def _identify(self) -> Caller:
        """Never by a monitor's token, as a drill makes a signed webhook."""
        if self._keystone is None:
            raise errors.UnauthorizedError(
                'a drill needs a Keystone token, and this doctor-monitor has '
                'no [keystone_authtoken]'
            )
        return self._keystone.identify()

    def _host(self, connection: sa.Connection, name: str | None) -> str:
        if name is None:
            for host in inventory.hosts(connection, limit=1):
                return host.name
            raise errors.ConflictError(
                'Doctor knows no compute host; see that doctor-inspector runs '
                'and reaches Nova'
            )
        match self._hosts.names(connection).candidates(name):
            case []:
                problem = f'Nova has no compute host called {name!r}'
            case [only]:
                return only
            case several:
                problem = f'{name!r} could be {" or ".join(several[:10])}'
        raise errors.BadRequestError(problem)


def _limit_drills(connection: sa.Connection) -> None:
    if records.count_since(connection, clock.after(-60)) >= PER_MINUTE:
        raise errors.TooManyError(
            f'a cloud may have {PER_MINUTE} drills a minute',
            {'Retry-After': '60'},
        )
