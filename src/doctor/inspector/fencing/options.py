from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'fencing': [
        cfg.IntOpt(
            'witnesses',
            default=2,
            min=1,
            help='Independent witnesses who must say that a host is down '
            "before its power is cut. Doctor's own probes count as one.",
        ),
        cfg.FloatOpt(
            'fence_delay',
            default=3,
            min=0,
            help='Seconds for which they must agree.',
        ),
        cfg.FloatOpt(
            'evidence_lifetime',
            default=120,
            min=0.1,
            help="Seconds after which a witness's word is too old to cut the "
            'power on.',
        ),
        cfg.BoolOpt(
            'await_heartbeat',
            default=True,
            help='Cut the power only once a heartbeat is overdue in Nova, so '
            'that a live host always gets to veto.',
        ),
        cfg.FloatOpt(
            'deadline',
            default=60,
            min=0.1,
            help='Seconds after which an attempt to switch the power is given '
            'up, and the administrators are told.',
        ),
        cfg.FloatOpt(
            'retry_interval',
            default=5,
            min=0.1,
            help='Seconds until a command that had no effect is sent again.',
        ),
        cfg.FloatOpt(
            'boot_timeout',
            default=900,
            min=0,
            help='Seconds for which a host that was powered on may stay '
            'silent without being powered off again.',
        ),
    ],
}
