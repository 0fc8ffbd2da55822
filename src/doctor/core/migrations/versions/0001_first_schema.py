"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0001'
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')
BYTES = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB(), 'mysql')
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def _create(name: str, *items: Any) -> None:
    op.create_table(name, *items, **MYSQL_OPTIONS)


def upgrade() -> None:
    _create(
        'messages',
        key('id', sa.String(64)),
        key('consumer', sa.String(32)),
        required('type', sa.String(64)),
        required('body', TEXT),
        required('created_at', TIME),
        required('portions_done', sa.Integer()),
        required('failures', sa.Integer()),
        optional('retry_at', TIME),
        optional('claimed_at', TIME),
        sa.Index(
            'ix_messages_consumer_claimed_at_created_at',
            'consumer',
            'claimed_at',
            'created_at',
        ),
    )
    _create(
        'leases',
        key('name', sa.String(300)),
        required('holder', sa.String(64)),
        required('expires_at', TIME),
    )
    _create(
        'hosts',
        key('name', sa.String(255)),
        required('aliases', sa.JSON()),
        required('changed_at', TIME),
    )
    _create(
        'servers',
        key('id', sa.String(64)),
        required('name', sa.String(255)),
        required('project_id', sa.String(255)),
        required('user_id', sa.String(255)),
        optional('host', sa.String(255)),
        required('state', sa.String(255)),
        optional('task', sa.String(255)),
        required('flavor', sa.JSON()),
        required('updated_at', TIME),
        sa.Index('ix_servers_host', 'host'),
    )
    _create(
        'cloud_addresses',
        key('name', sa.String(255)),
        required('addresses', sa.JSON()),
        required('changed_at', TIME),
    )
    _create(
        'faults',
        key('id', sa.String(64)),
        required('key', sa.String(255)),
        required('type', sa.String(255)),
        required('rule', TEXT),
        required('subject', TEXT),
        required('host', sa.String(255)),
        required('scope', sa.String(32)),
        optional('open_key', sa.String(255)),
        required('version', sa.BigInteger()),
        required('state', sa.String(32)),
        required('reason', TEXT),
        optional('problem', TEXT),
        required('opened_at', TIME),
        required('last_down_at', TIME),
        optional('closed_at', TIME),
        required('reports', sa.Integer()),
        required('withdrawn', sa.Boolean()),
        required('established', sa.Boolean()),
        optional('quiet_until', TIME),
        required('disabling', sa.String(32)),
        optional('part_of', sa.String(64)),
        required('folded_late', sa.Boolean()),
        optional('fenced_at', TIME),
        optional('fenced_by', sa.String(255)),
        optional('vouched_at', TIME),
        optional('alive_at', TIME),
        required('doubted', sa.Boolean()),
        optional('obscured_at', TIME),
        required('force_down', sa.String(32)),
        optional('force_may_land_until', TIME),
        required('surveyed', sa.Boolean()),
        optional('service_updated_at', TIME),
        optional('service_settings', TEXT),
        optional('heartbeat_at', TIME),
        optional('previous_heartbeat_at', TIME),
        sa.UniqueConstraint('open_key', name='uq_faults_open_key'),
        sa.Index('ix_faults_part_of', 'part_of'),
        sa.Index('ix_faults_host_opened_at', 'host', 'opened_at'),
        sa.Index('ix_faults_opened_at', 'opened_at'),
    )
    _create(
        'fault_servers',
        key('fault_id', sa.String(64)),
        key('server_id', sa.String(64)),
        required('name', sa.String(255)),
        required('project_id', sa.String(255)),
        required('step', sa.String(32)),
        required('reason', TEXT),
        optional('earlier_state', sa.String(255)),
        optional('asked_at', TIME),
        optional('updated_at', TIME),
    )
    _create(
        'fault_tellings',
        key('fault_id', sa.String(64)),
        key('number', sa.Integer()),
        required('at', TIME),
        required('said', sa.String(32)),
        required('servers', sa.JSON()),
    )
    _create(
        'fault_timeline',
        key('id', SERIAL),
        required('fault_id', sa.String(64)),
        required('at', TIME),
        required('step', sa.String(32)),
        required('detail', TEXT),
        optional('server_id', sa.String(64)),
        sa.Index('ix_fault_timeline_fault_id', 'fault_id'),
    )
    _create(
        'testimony',
        key('key', sa.String(255)),
        key('witness', sa.String(255)),
        key('check', sa.String(64)),
        optional('down_at', TIME),
        optional('up_at', TIME),
        optional('suspected_at', TIME),
    )
    _create(
        'silences',
        key('id', sa.String(64)),
        required('owner', sa.String(255)),
        required('reason', TEXT),
        optional('host', sa.String(255)),
        optional('domain', sa.String(255)),
        optional('type', sa.String(255)),
        required('created_at', TIME),
        required('expires_at', TIME),
        optional('ended_by', sa.String(255)),
        sa.Index('ix_silences_expires_at', 'expires_at'),
    )
    _create(
        'alarm_projects',
        key('project_id', sa.String(255)),
        required('version', sa.BigInteger()),
        optional('quota', sa.Integer()),
        required('secret', sa.String(255)),
        optional('old_secret', sa.String(255)),
        optional('old_secret_until', TIME),
    )
    _create(
        'alarms',
        key('alarm_id', sa.String(64)),
        required('revision', sa.String(64)),
        required('project_id', sa.String(255)),
        required('user_id', sa.String(255)),
        required('audience', sa.String(255)),
        required('resource_key', sa.String(255)),
        optional('resource_id', sa.String(255)),
        required('type', sa.String(32)),
        required('name', sa.String(255)),
        required('description', TEXT),
        required('enabled', sa.Boolean()),
        required('repeat_actions', sa.Boolean()),
        required('severity', sa.String(32)),
        required('rule', sa.JSON()),
        required('alarm_actions', sa.JSON()),
        required('ok_actions', sa.JSON()),
        required('insufficient_data_actions', sa.JSON()),
        required('time_constraints', sa.JSON()),
        required('timestamp', TIME),
        required('state', sa.String(32)),
        required('state_reason', TEXT),
        required('state_timestamp', TIME),
        sa.Index(
            'ix_alarms_audience_resource_key', 'audience', 'resource_key'
        ),
        sa.Index('ix_alarms_project_id', 'project_id'),
        sa.Index('ix_alarms_user_id', 'user_id'),
    )
    _create(
        'alarm_firings',
        key('alarm_id', sa.String(64)),
        key('resource_id', sa.String(255)),
        required('sign', sa.String(32)),
        required('at', TIME),
        optional('fault_id', sa.String(64)),
        optional('fault_opened_at', TIME),
        optional('ended_at', TIME),
    )
    _create(
        'alarm_history',
        key('event_id', sa.String(64)),
        required('alarm_id', sa.String(64)),
        required('on_behalf_of', sa.String(255)),
        required('audience', sa.String(255)),
        required('type', sa.String(32)),
        required('detail', TEXT),
        required('severity', sa.String(32)),
        optional('user_id', sa.String(255)),
        optional('project_id', sa.String(255)),
        required('timestamp', TIME),
        sa.Index('ix_alarm_history_alarm_id', 'alarm_id'),
        sa.Index('ix_alarm_history_on_behalf_of', 'on_behalf_of'),
        sa.Index('ix_alarm_history_timestamp', 'timestamp'),
    )
    _create(
        'deliveries',
        key('id', sa.String(64)),
        required('alarm_id', sa.String(64)),
        required('project_id', sa.String(255)),
        required('audience', sa.String(255)),
        required('resource_id', sa.String(255)),
        optional('fault_id', sa.String(64)),
        required('event_type', sa.String(255)),
        required('action', sa.String(32)),
        required('url', TEXT),
        required('body', BYTES),
        required('state', sa.String(32)),
        optional('line', sa.String(64)),
        required('position', sa.Integer()),
        optional('holder', sa.String(64)),
        required('attempts', sa.Integer()),
        optional('last_error', TEXT),
        required('created_at', TIME),
        required('queued_at', TIME),
        optional('due_at', TIME),
        optional('sent_at', TIME),
        optional('finished_at', TIME),
        sa.Index('ix_deliveries_alarm_id_state', 'alarm_id', 'state'),
        sa.Index('ix_deliveries_fault_id', 'fault_id'),
        sa.Index('ix_deliveries_line_position', 'line', 'position'),
        sa.Index(
            'ix_deliveries_project_id_created_at', 'project_id', 'created_at'
        ),
        sa.Index('ix_deliveries_state_due_at', 'state', 'due_at'),
    )
    _create(
        'delivery_attempts',
        key('id', SERIAL),
        required('delivery_id', sa.String(64)),
        required('started_at', TIME),
        required('ended_at', TIME),
        optional('status', sa.Integer()),
        optional('error', TEXT),
        sa.Index('ix_delivery_attempts_delivery_id', 'delivery_id'),
    )
    _create(
        'monitors',
        key('name', sa.String(64)),
        required('token_digest', sa.String(64)),
        required('fences', sa.String(32)),
        required('hosts', sa.JSON()),
        required('created_at', TIME),
        sa.UniqueConstraint('token_digest', name='uq_monitors_token_digest'),
    )
    _create(
        'reports',
        key('id', sa.String(64)),
        required('received_at', TIME),
        required('sender', sa.String(255)),
        required('sender_fences', sa.String(32)),
        required('sender_hosts', sa.JSON()),
        required('type', sa.String(255)),
        optional('hostname', sa.String(255)),
        optional('host', sa.String(255)),
        required('outcome', sa.String(32)),
        required('detail', TEXT),
        required('event', TEXT),
        required('parsed', sa.JSON()),
        sa.Index('ix_reports_outcome_received_at', 'outcome', 'received_at'),
        sa.Index('ix_reports_received_at', 'received_at'),
    )
