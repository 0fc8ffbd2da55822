import functools
import ipaddress
from typing import Any

from oslo_config import cfg

from doctor.core.config import Sections

_network: Any = functools.partial(ipaddress.ip_network, strict=False)

OPTIONS: Sections = {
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
            help='Seconds for which a delivery is retried before it fails.',
        ),
        cfg.ListOpt(
            'allowed_networks',
            item_type=_network,
            default=[],
            help='Networks that webhooks may reach although they are denied, '
            'or are loopback, link-local or otherwise special.',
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
