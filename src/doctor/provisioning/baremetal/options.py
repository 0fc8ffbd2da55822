from oslo_config import cfg

from doctor.core.clock import DAY
from doctor.core.config import Sections, retention

MAX_TIMEOUT = DAY

OPTIONS: Sections = {
    'baremetal': [
        cfg.FloatOpt(
            'poll_interval',
            default=2,
            min=0.01,
            max=MAX_TIMEOUT,
            help='Seconds between looks at Neutron for a node that waits, '
            'when no event prompts one. A failed binding sends no event.',
        ),
        cfg.IntOpt(
            'wait_timeout',
            default=600,
            min=1,
            max=MAX_TIMEOUT,
            help='Seconds until a wait fails, unless it names a timeout.',
        ),
        retention(
            'keep_history_for',
            days=30,
            help='Seconds for which ended waits and events are kept.',
        ),
        retention(
            'keep_nodes_for',
            days=365,
            help='A node is forgotten when neither Ironic nor an event has '
            'named it for this many seconds.',
        ),
    ],
}
