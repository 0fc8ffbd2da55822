from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'actions': [
        cfg.BoolOpt(
            'dry_run',
            default=False,
            help='Handle faults without writing to the cloud or to a BMC, and '
            'record what would have been done. Alarms still fire.',
        ),
        cfg.IntOpt(
            'max_hosts_down',
            default=3,
            min=0,
            help='With more hosts down than this, the brake holds actions.',
        ),
        cfg.FloatOpt(
            'max_share_down',
            default=0.5,
            min=0,
            max=1,
            help='The same, as a share of all hosts, rounded up. The lower '
            'limit counts.',
        ),
    ],
}
