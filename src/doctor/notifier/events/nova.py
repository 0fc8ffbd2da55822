"""Nova's notifications, with the types and traits that Ceilometer gives them.

Ceilometer knows only the legacy format, so versioned ones are read as their
legacy twins. The trait `host` is left out.
"""

from collections.abc import Mapping
from typing import Any

from doctor.core.transport import Notification
from doctor.notifier.events import cloud
from doctor.notifier.events.event import CloudEvent, Sign, as_traits

_LEGACY, _VERSIONED = 'compute.instance.', 'instance.'
# The other actions have one name in both formats.
_LEGACY_ACTIONS = {
    'live_migration_abort': 'live.migration.abort',
    'live_migration_force_complete': 'live.migration.force.complete',
    'live_migration_post': 'live_migration._post',
    'live_migration_post_dest': 'live_migration.post.dest',
    'live_migration_pre': 'live_migration.pre',
    'live_migration_rollback': 'live_migration._rollback',
    'live_migration_rollback_dest': 'live_migration.rollback.dest',
    'rebuild_scheduled': 'rebuild.scheduled',
    'resize_confirm': 'resize.confirm',
    'resize_finish': 'finish_resize',
    'resize_prep': 'resize.prep',
    'resize_revert': 'resize.revert',
}
_WITHOUT_PHASE = {
    'volume_attach.end': 'volume.attach',
    'volume_detach.end': 'volume.detach',
}
_SIGNS = {
    'active': Sign.WELL,
    'error': Sign.FAILED,
    'deleted': Sign.GONE,
    'paused': Sign.HALTED,
    'shelved': Sign.HALTED,
    'shelved_offloaded': Sign.HALTED,
    'stopped': Sign.HALTED,
    'suspended': Sign.HALTED,
}
_TEXT = (
    'tenant_id',
    'user_id',
    'instance_id',
    'display_name',
    'cell_name',
    'instance_type',
    'instance_type_id',
    'instance_flavor_id',
    'state',
)
_SIZES = ('memory_mb', 'disk_gb', 'root_gb', 'ephemeral_gb', 'vcpus')
_TIMES = ('launched_at', 'deleted_at')
_AUDIT_PERIOD = ('audit_period_beginning', 'audit_period_ending')
_MORE_TEXT = {'update': ('old_state',), 'create.end': ('availability_zone',)}
_IMAGE = ('architecture', 'os_version', 'os_distro')

Payload = Mapping[str, Any]


def read(heard: Notification) -> list[CloudEvent]:
    if heard.event_type.startswith(_LEGACY):
        name, payload = heard.event_type.removeprefix(_LEGACY), heard.payload
    elif heard.event_type.startswith(_VERSIONED):
        name = _legacy_name(heard.event_type.removeprefix(_VERSIONED))
        payload = _legacy_payload(_fields(heard.payload))
    else:
        return []
    id, state = payload['instance_id'], payload['state']
    request_id = heard.context.get('request_id')
    traits = {
        'service': 'compute',
        'request_id': request_id,
        'project_id': payload['tenant_id'],
        'resource_id': id,
        **_traits(name, payload),
    }
    old_state = payload.get('old_state') if name == 'update' else None
    # The two formats share no id, but within one request a step is unique.
    step = (name, id, old_state, state, payload.get('state_description') or '')
    event = CloudEvent(
        id=heard.id,
        type=_LEGACY + name,
        at=cloud.moment(heard.timestamp),
        audience=payload['tenant_id'],
        resource_id=id,
        traits=as_traits(traits),
        sign=Sign.GONE if name == 'delete.end' else _sign(state),
        is_onset=state == 'error' and old_state not in (None, state),
        fingerprint=repr((request_id or heard.id, *step)),
        host=payload.get('host'),
    )
    return [event] if event.audience else []


def _sign(state: str) -> Sign:
    return _SIGNS.get(state, Sign.NOTHING)


def _traits(name: str, payload: Payload) -> dict[str, object]:
    traits: dict[str, object] = {}
    for key in (*_TEXT, *_MORE_TEXT.get(name, ())):
        if payload.get(key) is not None:
            traits[key] = str(payload[key])
    for key in _SIZES:
        if payload.get(key) not in (None, ''):
            traits[key] = int(payload[key])
    for key in (*_TIMES, *(_AUDIT_PERIOD if name == 'exists' else ())):
        if payload.get(key):
            traits[key] = cloud.moment(payload[key])
    image = payload.get('image_meta') or {}
    for key in _IMAGE:
        trait = 'os_' + key.removeprefix('os_')
        traits[trait] = image.get(f'org.openstack__1__{key}')
    return traits


def _legacy_name(versioned: str) -> str:
    action, dot, phase = versioned.partition('.')
    renamed = _LEGACY_ACTIONS.get(action, action) + dot + phase
    return _WITHOUT_PHASE.get(versioned, renamed)


def _legacy_payload(data: Payload) -> Payload:
    flavor = _fields(data['flavor'])
    parts = (data.get('state_update'), data.get('audit_period'))
    return {
        **{k: v for part in parts if part for k, v in _fields(part).items()},
        **{key: flavor.get(key) for key in _SIZES},
        **data,
        'instance_id': data['uuid'],
        'state_description': data['task_state'],
        'instance_type': flavor['name'],
        'instance_flavor_id': flavor['flavorid'],
        'disk_gb': (flavor['root_gb'] or 0) + (flavor['ephemeral_gb'] or 0),
    }


def _fields(versioned_object: Payload) -> Any:
    return versioned_object['nova_object.data']
