from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'domains': [
        cfg.FloatOpt(
            'refresh_interval',
            default=30,
            min=0.05,
            help="Seconds between the inspector's readings of each domain's "
            'members from Placement.',
        ),
        cfg.IntOpt(
            'write_attempts',
            default=40,
            min=1,
            max=100,
            help="How often a change to a provider's aggregates is tried "
            'while other writers get there first.',
        ),
        cfg.FloatOpt(
            'timeout',
            default=10,
            min=0.001,
            help='Seconds for which doctor-api waits for one answer from '
            'Placement or Nova.',
        ),
    ],
}
