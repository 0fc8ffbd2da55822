"""Forgetting old waits and events, and nodes that nobody names any more."""

from doctor.core.loop import Loop
from doctor.core.purging import Purge
from doctor.core.runtime import Runtime
from doctor.provisioning.baremetal.tables import events, nodes, ports, waits

_WAITS = Purge(
    "nodes' waits", waits.c.id, lambda before: waits.c.ended_at < before
)
_EVENTS = Purge(
    "nodes' events", events.c.id, lambda before: events.c.received_at < before
)
_NODES = Purge(
    'nodes',
    nodes.c.id,
    lambda before: nodes.c.wait_id.is_(None) & (nodes.c.heard_at < before),
    parts=[ports.c.node_id, waits.c.node_id, events.c.node_id],
)


def purgers(runtime: Runtime) -> list[Loop]:
    db, options = runtime.db, runtime.conf.baremetal
    interval = min(600, options.keep_history_for, options.keep_nodes_for)
    return [
        _WAITS.loop(db, options.keep_history_for, interval),
        _EVENTS.loop(db, options.keep_history_for, interval),
        _NODES.loop(db, options.keep_nodes_for, interval),
    ]
