"""What `doctor-manage db purge` may take of the inspector's records."""

from datetime import datetime

import sqlalchemy as sa

from doctor.core.bus import messages
from doctor.core.purging import Purge
from doctor.inspector.actions.tables import controls, log
from doctor.inspector.evacuation.record import UNSETTLED
from doctor.inspector.evacuation.tables import evacuations
from doctor.inspector.links.mark_plan import OURS
from doctor.inspector.links.tables import covers, marks, settings
from doctor.inspector.tables import (
    fault_servers,
    faults,
    silences,
    tellings,
    timeline,
)
from doctor.messages import HostInMaintenance
from doctor.notifier import queries as notifier


def purges(fences_count_since: datetime) -> list[Purge]:
    """Fences since that time count towards a host's quarantine."""
    return [
        Purge(
            'faults',
            faults.c.id,
            lambda before: faults.c.closed_at < before,
            lambda before: _family(faults).not_in(
                _families_in_use(before, fences_count_since)
            ),
            parts=[
                table.c.fault_id
                for table in (fault_servers, tellings, evacuations, covers)
            ],
            logs=[timeline.c.fault_id],
            batch=20,
        ),
        Purge('port marks', marks.c.port_id, _is_old_mark),
        Purge('port settings', settings.c.id, lambda t: settings.c.at < t),
        Purge('silences', silences.c.id, _is_old_silence),
        Purge('action log', log.c.id, _is_old_entry),
    ]


def _family(table: sa.FromClause) -> sa.ColumnElement[str]:
    """A domain's fault and those of its hosts are read together."""
    return sa.func.coalesce(table.c.part_of, table.c.id)


def _families_in_use(
    before: datetime, fences_count_since: datetime
) -> sa.Select[str]:
    """A fault can end before its evacuations, ports and webhooks do."""
    owing = [
        sa.select(evacuations.c.fault_id).where(
            evacuations.c.stage.in_(sorted(UNSETTLED))
        ),
        sa.select(covers.c.fault_id).where(_is_live_cover(before)),
        sa.select(marks.c.fault_id).where(marks.c.state.in_(OURS)),
        notifier.FAULTS_BEING_TOLD,
    ]
    other = faults.alias()
    return sa.select(_family(other)).where(
        sa.or_(
            other.c.closed_at.is_(None),
            other.c.closed_at >= before,
            other.c.fenced_at >= fences_count_since,
            *(other.c.id.in_(ids) for ids in owing),
        )
    )


def _is_live_cover(before: datetime) -> sa.ColumnElement[bool]:
    return covers.c.ended_at.is_(None) | (covers.c.ended_at >= before)


def _is_old_mark(before: datetime) -> sa.ColumnElement[bool]:
    """One that says "left alone" holds for as long as the port's fault."""
    in_faults = sa.select(covers.c.port_id).where(_is_live_cover(before))
    return (
        marks.c.state.not_in(OURS)
        & (marks.c.changed_at < before)
        & marks.c.port_id.not_in(in_faults)
    )


def _is_old_silence(before: datetime) -> sa.ColumnElement[bool]:
    """An ended suspension keeps its belated beginning from taking effect."""
    belated = sa.exists().where(
        messages.c.type == HostInMaintenance.type,
        messages.c.claimed_at.is_(None),
        messages.c.created_at < before,
    )
    return (silences.c.expires_at < before) & ~belated


def _is_old_entry(before: datetime) -> sa.ColumnElement[bool]:
    """The log says why a pause or a brake that still holds was set."""
    explains = sa.exists().where(
        (controls.c.paused_at <= log.c.at) | (controls.c.braked_at <= log.c.at)
    )
    return (log.c.at < before) & ~explains.correlate(log)
