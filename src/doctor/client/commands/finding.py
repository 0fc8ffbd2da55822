"""From what an operator types to the host or the fault that is meant."""

import contextlib
import functools
import uuid

from doctor.client import Client, ClientError
from doctor.client.connection import Json

FAULT_HELP = "a fault's id, or a host or domain for its open or latest one"


def fault_id(client: Client, name: str) -> str:
    with contextlib.suppress(ValueError):
        return str(uuid.UUID(name.strip()))
    faults = functools.partial(client.faults, host=name)
    found = faults(open=True) or faults(limit=1) or _of_domain(client, name)
    if not found:
        raise ClientError(
            f"{name!r} is no fault's id, and no host or domain with a "
            'fault; see `doctor fault list`'
        )
    # That the host is down matters more than whatever else it has.
    outages = [
        f for f in found if (f['scope'], f['response']) == ('host', 'fail')
    ]
    if len(outages or found) > 1:
        each = ', '.join(f'{f["id"]} ({f["subject"]})' for f in found[:10])
        raise ClientError(f'{name} has several faults: {each}; give an id')
    return str((outages or found)[0]['id'])


def _of_domain(client: Client, name: str) -> list[Json]:
    """Never in place of a sound host, for which a whole rack might pass."""
    own = [
        fault
        for fault in client.faults(scope='domain')
        if fault['domain'].casefold() == name.strip().casefold()
    ]
    if own and _is_host(client, name):
        return []
    return [fault for fault in own if not fault['closed_at']] or own[:1]


def _is_host(client: Client, name: str) -> bool:
    try:
        client.host(name)
    except ClientError as error:
        return error.status != 404
    return True


def sees(client: Client, fault_id: str) -> bool:
    """False if the user may read no faults. A mistyped id is refused."""
    try:
        client.fault(fault_id)
    except ClientError as error:
        if error.status != 403:
            raise
        return False
    return True


def host_name(client: Client, name: str | None) -> str | None:
    """For a filter, in which a mistyped host must not pass for a sound one.

    A host that has left Nova is still known by its faults.
    """
    if name is None:
        return None
    try:
        return str(client.host(name)['name'])
    except ClientError as error:
        if error.status == 403:  # it may be allowed the list all the same
            return name
        if error.status == 404 and client.faults(host=name, limit=1):
            return name
        raise
