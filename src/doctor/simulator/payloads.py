"""The bodies of Nova's notifications, in both of its formats."""

from dataclasses import asdict
from typing import Any

from doctor.simulator.records import (
    FLAVOR,
    IMAGE_ID,
    ZONE,
    Server,
    Service,
)
from doctor.simulator.times import naive, zulu

Payload = dict[str, Any]


def legacy_action(server: Server) -> Payload:
    deleted_at = naive(server.updated_at) if server.deleted else ''
    return {
        'instance_id': server.id,
        'tenant_id': server.project_id,
        'user_id': server.user_id,
        'display_name': server.name,
        'hostname': server.name,
        'reservation_id': server.reservation_id,
        'host': server.host,
        'node': server.node,
        'availability_zone': ZONE,
        'cell_name': '',
        'state': server.vm_state,
        'state_description': server.task_state or '',
        'progress': '',
        'instance_type': FLAVOR.name,
        'instance_type_id': 1,
        'instance_flavor_id': FLAVOR.name,
        'vcpus': FLAVOR.vcpus,
        'memory_mb': FLAVOR.memory_mb,
        'root_gb': FLAVOR.root_gb,
        'ephemeral_gb': FLAVOR.ephemeral_gb,
        'disk_gb': FLAVOR.root_gb + FLAVOR.ephemeral_gb,
        'created_at': str(server.created_at),
        'launched_at': naive(server.created_at) if server.host else '',
        'terminated_at': deleted_at,
        'deleted_at': deleted_at,
        'image_meta': {'base_image_ref': IMAGE_ID},
        'kernel_id': '',
        'ramdisk_id': '',
        'architecture': None,
        'os_type': None,
        'access_ip_v4': None,
        'access_ip_v6': None,
        'metadata': server.metadata,
    }


def legacy_update(old: Server, new: Server) -> Payload:
    return legacy_action(new) | _transition(old, new)


def versioned_action(event: str, server: Server) -> Payload:
    data = _instance(server) | {'fault': None}
    if event == 'create.end':
        data['instance_name'] = server.instance_name
        return _versioned('InstanceCreatePayload', '1.13', data)
    return _versioned('InstanceActionPayload', '1.9', data)


def versioned_update(old: Server, new: Server) -> Payload:
    transition = _transition(old, new) | {'state': new.vm_state}
    data: Payload = _instance(new) | {
        'state_update': _versioned(
            'InstanceStateUpdatePayload', '1.0', transition
        ),
        'old_display_name': None,
        'tags': [],
    }
    return _versioned('InstanceUpdatePayload', '2.1', data)


def versioned_service(service: Service) -> Payload:
    data = {
        'uuid': service.id,
        'host': service.host,
        'binary': 'nova-compute',
        'topic': 'compute',
        'forced_down': service.forced_down,
        'disabled': service.disabled,
        'disabled_reason': service.disabled_reason,
        'last_seen_up': zulu(service.last_seen_up),
        'availability_zone': None,
    }
    return _versioned('ServiceStatusPayload', '1.1', data)


def _transition(old: Server, new: Server) -> Payload:
    return {
        'old_state': old.vm_state,
        # Nova reports a missing old task as the new one.
        'old_task_state': old.task_state or new.task_state,
        'new_task_state': new.task_state,
    }


def _instance(server: Server) -> Payload:
    deleted_at = zulu(server.updated_at) if server.deleted else None
    flavor = asdict(FLAVOR) | {'flavorid': FLAVOR.name, 'extra_specs': {}}
    return {
        'uuid': server.id,
        'tenant_id': server.project_id,
        'user_id': server.user_id,
        'display_name': server.name,
        'display_description': None,
        'host_name': server.name,
        'reservation_id': server.reservation_id,
        'host': server.host,
        'node': server.node,
        'availability_zone': ZONE,
        'state': server.vm_state,
        'task_state': server.task_state,
        'power_state': server.power_state.name.lower(),
        'progress': 0,
        'flavor': _versioned('FlavorPayload', '1.4', flavor),
        'image_uuid': IMAGE_ID,
        'created_at': zulu(server.created_at),
        'launched_at': zulu(server.created_at) if server.host else None,
        'updated_at': zulu(server.updated_at),
        'terminated_at': deleted_at,
        'deleted_at': deleted_at,
        'locked': False,
        'metadata': server.metadata,
    }


def _versioned(name: str, version: str, data: Payload) -> Payload:
    return {
        'nova_object.name': name,
        'nova_object.namespace': 'nova',
        'nova_object.version': version,
        'nova_object.data': data,
    }
