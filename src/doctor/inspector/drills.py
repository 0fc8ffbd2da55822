"""A drill's way through the inspector: one look at the map, and no fault."""

import logging

from doctor.core import clock
from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector.recovery.server_plan import may_be_running
from doctor.inventory.server_map import ServerMap
from doctor.messages import DrillInspected, DrillReported

LOG = logging.getLogger(__name__)


class Drills:
    def __init__(self, outbox: Outbox, servers: ServerMap) -> None:
        self._outbox = outbox
        self._servers = servers

    def handle(self, tx: Transaction, message: DrillReported) -> None:
        drill = message.drill
        if drill.expires_at < clock.now():
            LOG.warning('Drill %s came too late, and is dropped', drill.id)
            return
        count = sum(map(may_be_running, self._servers.on_host(drill.host)))
        self._outbox.send_ahead(
            tx, DrillInspected(drill=drill, at=clock.now(), server_count=count)
        )
