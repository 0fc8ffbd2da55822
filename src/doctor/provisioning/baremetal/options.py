from oslo_config import cfg

from doctor.core.config import Sections

MAX_TIMEOUT = 24 * 3600
_DAY = 24 * 3600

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
        cfg.IntOpt(
            'keep_history_for',
            default=30 * _DAY,
            min=1,
            max=36500 * _DAY,
            help='Seconds for which ended waits and events are kept.',
        ),
        cfg.IntOpt(
            'keep_nodes_for',
            default=365 * _DAY,
            min=1,
            max=36500 * _DAY,
            help='A node is forgotten when neither Ironic nor an event has '
            'named it for this many seconds.',
        ),
    ],
}
