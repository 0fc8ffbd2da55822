"""What Nova's notifications, legacy or versioned, say about a server."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from doctor.inventory.model import Flavor, Server

# A compute host sends these when it has started a guest.
_STARTS = ('reboot.end', 'power_on.end')
# Only these name the host where the server now is. `rebuild.end` and
# `live_migration._post.end`, for two, come after a move and name the old one.
_LEGACY = {
    f'compute.instance.{name}'
    for name in (
        'update',
        'create.end',
        'live_migration.post.dest.end',
        'finish_resize.end',
        'resize.revert.end',
        'shelve_offload.end',
        'unshelve.end',
        'delete.end',
        *_STARTS,
    )
}
_VERSIONED = {
    f'instance.{name}'
    for name in (
        'update',
        'create.end',
        'live_migration_post_dest.end',
        'resize_finish.end',
        'resize_revert.end',
        'shelve_offload.end',
        'unshelve.end',
        'delete.end',
        *_STARTS,
    )
}


class ServerNews(NamedTuple):
    server: Server
    deleted: bool
    old_state: str | None
    started: bool


def read(event_type: str, payload: Any, timestamp: str) -> ServerNews | None:
    """None for a notification that says nothing reliable about a server."""
    if event_type in _LEGACY:
        parse = _legacy
    elif event_type in _VERSIONED:
        parse = _versioned
    else:
        return None
    try:
        # Not the payload's `updated_at`, which is that of the save before.
        sent_at = datetime.fromisoformat(timestamp).replace(tzinfo=UTC)
        server, old_state = parse(payload, sent_at)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f'{type(error).__name__}: {error}') from error
    deleted = event_type.endswith('.delete.end') or server.state == 'deleted'
    started = event_type.endswith(_STARTS) and server.state == 'active'
    return ServerNews(server, deleted, old_state, started)


def _legacy(payload: Any, sent_at: datetime) -> tuple[Server, str | None]:
    server = Server(
        id=payload['instance_id'],
        name=payload['display_name'] or '',
        project_id=payload['tenant_id'],
        user_id=payload['user_id'],
        host=payload['host'] or None,
        state=payload['state'],
        task=payload['state_description'] or None,
        flavor=_flavor(payload['instance_type'], payload),
        updated_at=sent_at,
    )
    return server, payload.get('old_state')


def _versioned(payload: Any, sent_at: datetime) -> tuple[Server, str | None]:
    data = _fields(payload)
    flavor = _fields(data['flavor'])
    server = Server(
        id=data['uuid'],
        name=data['display_name'] or '',
        project_id=data['tenant_id'],
        user_id=data['user_id'],
        host=data['host'] or None,
        state=data['state'],
        task=data['task_state'],
        flavor=_flavor(flavor['name'], flavor),
        updated_at=sent_at,
    )
    change = data.get('state_update')
    return server, change and _fields(change)['old_state']


def _flavor(name: str | None, sizes: Any) -> Flavor:
    keys = ('vcpus', 'memory_mb', 'root_gb', 'ephemeral_gb')
    return Flavor(name or '', *(int(sizes[key] or 0) for key in keys))


def _fields(versioned_object: Any) -> Any:
    return versioned_object['nova_object.data']
