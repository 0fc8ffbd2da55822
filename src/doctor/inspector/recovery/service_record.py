"""What Nova's record of a compute service says about a fault. No I/O.

`updated_at` is the only view of the heartbeat, but a change of the service's
settings moves it too, and so can both fake a heartbeat and hide one.
"""

import json
from dataclasses import replace
from datetime import datetime

from doctor.drivers.nova import ComputeService
from doctor.inspector.faults import proof
from doctor.inspector.faults.fault import Fault, ForceDown, State


def observed(fault: Fault, service: ComputeService, now: datetime) -> Fault:
    """Take in the record as it was read."""
    seen, before = service.updated_at, fault.service_updated_at
    if seen and fault.service_settings is None:
        # There is nothing to compare it with yet, and doubt favours life.
        fault = _alive(fault, seen, now)
    elif seen and fault.service_settings != _settings(service):
        if proof.is_older_than(fault, seen):
            fault = replace(fault, obscured_at=seen)
    elif seen and (before is None or service.is_updated_after(before)):
        fault = replace(
            _alive(fault, seen, now),
            heartbeat_at=seen,
            previous_heartbeat_at=fault.heartbeat_at,
        )
    return written(fault, service, now)


def written(fault: Fault, service: ComputeService, now: datetime) -> Fault:
    """Take in the record as Doctor's own write has just left it."""
    fault = replace(
        fault,
        service_updated_at=service.updated_at,
        service_settings=_settings(service),
    )
    if service.forced_down:
        if fault.force_down is not ForceDown.ASKED:
            return fault
        fault = replace(fault, force_down=ForceDown.DONE)
        return fault.noting(now, 'forced_down', 'Nova has the host down')
    return _not_forced_down(fault, now)


def _not_forced_down(fault: Fault, now: datetime) -> Fault:
    disowned = replace(fault, force_down=ForceDown.NONE)
    match fault.force_down:
        case ForceDown.ASKED if fault.force_may_land(now):
            return fault
        case ForceDown.LIFTING:
            return disowned.noting(now, 'lifted', 'Nova has the host up again')
        case ForceDown.DONE:
            # Doctor does not fight an operator, who may know better.
            detail = 'somebody else has lifted forced-down'
            noted = disowned.noting(now, 'lifted', detail)
            return proof.shaken(noted, now, now, detail, back=False)
    return disowned


def _alive(fault: Fault, at: datetime, now: datetime) -> Fault:
    if proof.is_older_than(fault, at):
        fault = replace(fault, doubted=True)
    detail = f'Nova has a sign of life from {at:%H:%M:%S} UTC, after the fence'
    back = fault.force_down is ForceDown.DONE
    fault = proof.shaken(fault, at, now, detail, back)
    if fault.state is State.FENCED and proof.is_vouched_against_life(fault):
        return replace(fault, doubted=True)
    return fault


def _settings(service: ComputeService) -> str:
    return json.dumps(service.settings)
