"""Publishing provisioning events for other programs, at least once each."""

import sqlalchemy as sa

from doctor.core import bus
from doctor.core.runtime import Runtime
from doctor.core.transport import Transport
from doctor.messages import ProvisioningEvent
from doctor.provisioning.blocks.tables import announcements

_BATCH = 200
_NEXT = sa.select(announcements).order_by(announcements.c.id).limit(_BATCH)


class Announcer:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._topics = runtime.conf.provisioning.notification_topics
        self._transport = Transport(
            runtime.conf, 'provisioning', 'rpc_transport_url'
        )
        self._loop = runtime.lookout.loop(
            'announcing',
            self._announce,
            bus.POLL_INTERVAL,
            sa.select(announcements),
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def _announce(self) -> float | None:
        with self._db.read() as connection:
            rows = connection.execute(_NEXT).all()
        if not (rows and self._leases.acquire('provisioning:announcer')):
            return None
        for row in rows:
            event = ProvisioningEvent.model_validate_json(row.event)
            payload = event.model_dump(mode='json', exclude={'id', 'what'})
            for topic in self._topics:
                self._transport.send(
                    bus.EXCHANGE, topic, event.type, event.id, payload
                )
        sent = announcements.c.id.in_([row.id for row in rows])
        self._db.write(
            lambda tx: tx.changes(announcements.delete().where(sent))
        )
        return 0
