"""The state of faults, hosts and actions."""

import collections
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily, Metric

from doctor.core import metrics
from doctor.inspector import queries
from doctor.inspector.actions import store as action_store
from doctor.inspector.bmcs import queries as bmc_queries
from doctor.inspector.evacuation.record import UNSETTLED, Stage
from doctor.inspector.evacuation.tables import evacuations
from doctor.inspector.faults.fault import State
from doctor.inspector.tables import faults
from doctor.inventory import queries as inventory
from doctor.inventory.subjects import Scope

_OPEN = sa.select(
    faults.c.scope, faults.c.state, faults.c.problem.is_not(None)
).where(faults.c.open_key.is_not(None))


def read(connection: sa.Connection) -> Iterator[Metric]:
    yield from _faults(connection)
    yield from _hosts(connection)
    controls = action_store.read(connection)
    yield metrics.gauge(
        'doctor_actions_held',
        'Whether fencing and all other actions are held.',
        'by',
        {'pause': bool(controls.paused_at), 'brake': bool(controls.braked_at)},
    )
    stage = evacuations.c.stage
    is_open = evacuations.c.fault_id.in_(queries.OPEN_IDS)
    yield metrics.gauge(
        'doctor_evacuations',
        'Evacuations that are unfinished, or failed in a fault still open.',
        'stage',
        metrics.count_by(connection, stage, sorted(UNSETTLED))
        | metrics.count_by(connection, stage, [Stage.FAILED], is_open),
    )


def _faults(connection: sa.Connection) -> Iterator[Metric]:
    rows = connection.execute(_OPEN).all()
    counts = collections.Counter((scope, state) for scope, state, _ in rows)
    family = GaugeMetricFamily(
        'doctor_open_faults', 'Open faults.', labels=['scope', 'state']
    )
    for scope in Scope:
        for state in State:
            if state is not State.CLEARED:
                family.add_metric([scope, state], counts[scope, state])
    yield family
    yield GaugeMetricFamily(
        'doctor_hindered_faults',
        'Open faults whose next step a problem keeps from being taken.',
        sum(hindered for _, _, hindered in rows),
    )


def _hosts(connection: sa.Connection) -> Iterator[Metric]:
    names = [host.name for host in inventory.hosts(connection)]
    yield GaugeMetricFamily('doctor_hosts', 'Compute hosts.', len(names))
    unprotected = bmc_queries.unprotected(connection, names)
    with_bmc = len(bmc_queries.statuses(connection, unprotected))
    yield metrics.gauge(
        'doctor_unprotected_hosts',
        'Hosts that Doctor could not power off.',
        'why',
        {'no_bmc': len(unprotected) - with_bmc, 'bmc_problem': with_bmc},
    )
