import functools
import ipaddress
from typing import Any

from oslo_config import cfg

from doctor.core.clock import DAY
from doctor.core.config import Sections, retention
from doctor.notifier.sending.actions import MAX_ACTIONS

_network: Any = functools.partial(ipaddress.ip_network, strict=False)


OPTIONS: Sections = {
    'api': [
        cfg.IntOpt(
            'project_alarm_quota',
            default=10_000,
            min=-1,
            help='Alarms that a project may have, unless its own '
            'quota says otherwise. -1: no limit.',
        ),
        cfg.IntOpt(
            'project_wide_alarm_quota',
            default=250,
            min=-1,
            help='How many of them may name no resource. Each of these is '
            'weighed against every event of its project. -1: no limit.',
        ),
        cfg.IntOpt(
            'resource_alarm_quota',
            default=250,
            min=-1,
            help='How many of them may name the same resource. -1: no limit.',
        ),
        cfg.IntOpt(
            'user_alarm_quota',
            default=-1,
            min=-1,
            help='Alarms that a user may have. -1: no limit.',
        ),
        cfg.IntOpt(
            'alarm_max_actions',
            default=10,
            min=1,
            max=MAX_ACTIONS,
            help='Actions that an alarm may have for each state.',
        ),
        cfg.BoolOpt(
            'require_resource_id',
            default=False,
            help='Refuse alarms that have no `resource_id`.',
        ),
    ],
    'notifier': [
        cfg.FloatOpt(
            'timeout',
            default=10,
            min=0.01,
            help='Seconds for one attempt, from resolving to the answer.',
        ),
        cfg.FloatOpt(
            'retry_for',
            default=3600,
            min=0,
            max=365 * DAY,
            help='Seconds for which a delivery is retried before it fails.',
        ),
        cfg.IntOpt(
            'max_connections',
            default=512,
            min=1,
            help='Webhooks that one notifier sends at once.',
        ),
        cfg.IntOpt(
            'max_connections_per_project',
            default=128,
            min=1,
            help='How many of them one project may have.',
        ),
        cfg.IntOpt(
            'max_connections_per_receiver',
            default=16,
            min=1,
            help='How many a project may have to one host and port.',
        ),
        retention(
            'keep_history_for',
            days=30,
            help="Seconds after which an alarm's history is purged.",
        ),
        retention(
            'keep_deliveries_for',
            days=7,
            help='Seconds after which a finished delivery is purged.',
        ),
        cfg.ListOpt(
            'allowed_networks',
            item_type=_network,
            default=[],
            help='Networks that webhooks may reach although they are '
            "loopback, link-local or the cloud's own, or lie within a wider "
            'denied network.',
        ),
        cfg.ListOpt(
            'denied_networks',
            item_type=_network,
            default=[],
            help="Networks that webhooks may not reach. List the cloud's "
            'management and BMC networks.',
        ),
        cfg.StrOpt(
            'ca_file',
            help="Authorities for HTTPS receivers, in place of the system's.",
        ),
    ],
}
