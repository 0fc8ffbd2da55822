from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'inspector': [
        cfg.StrOpt(
            'notification',
            default='shortcut',
            ignore_case=True,
            choices=[
                ('shortcut', 'Tell the owners at once.'),
                (
                    'conservative',
                    "Pass on Nova's notification of each reset, and take the "
                    'shortcut for servers that have none in time.',
                ),
            ],
            help='How owners hear of a failure.',
        ),
        cfg.FloatOpt(
            'conservative_timeout',
            default=0.5,
            min=0,
            help='Seconds from the report until conservative notification '
            'falls back to the shortcut.',
        ),
        cfg.BoolOpt(
            'reset_servers',
            default=True,
            help='Reset the running servers of a fenced host to ERROR.',
        ),
        cfg.StrOpt(
            'recovery_action',
            default='reboot',
            ignore_case=True,
            choices=[
                ('reboot', 'Hard-reboot them, if they were ACTIVE.'),
                ('stop', 'Leave them SHUTOFF, for their owners to start.'),
            ],
            help='What becomes of the servers that Doctor reset, once their '
            'host is back.',
        ),
        cfg.StrOpt(
            'take_back',
            default='automatic',
            ignore_case=True,
            choices=[
                ('automatic', 'As soon as it is back and quiet.'),
                ('manual', 'Only after `doctor host take-back` too.'),
            ],
            help='When a fenced host returns to service.',
        ),
        cfg.IntOpt(
            'quarantine_after',
            default=3,
            min=0,
            help='A host that returns from this many fences within '
            'quarantine_window stays disabled. 0: never.',
        ),
        cfg.IntOpt(
            'quarantine_window',
            default=86400,
            min=1,
            max=10 * 366 * 86400,
            help='In seconds.',
        ),
        cfg.IntOpt(
            'max_parallel_servers',
            default=8,
            min=1,
            max=24,
            help='Servers that Nova is asked about at once, over all faults.',
        ),
        cfg.FloatOpt(
            'poll_interval',
            default=2,
            min=0.01,
            help='Seconds between looks at Nova for each open fault.',
        ),
        cfg.FloatOpt(
            'snapshot_interval',
            default=300,
            min=0.1,
            help="Seconds between corrections of the map from Nova's list.",
        ),
        cfg.IntOpt(
            'expire_after',
            default=300,
            min=0,
            help='A fault that was never fenced ends when Nova has a '
            'heartbeat this many seconds after its last report. Otherwise a '
            'monitor that sends no recoveries would leave it open, and the '
            "host's next failure would raise no alarm. 0: never.",
        ),
        cfg.FloatOpt(
            'quiet_period',
            default=30,
            min=0,
            help='Seconds for which a fault must stay away before it ends, so '
            'that what flaps is one fault.',
        ),
        cfg.FloatOpt(
            'lapse_after',
            default=86400,
            min=0,
            help='A warning, or a crash of one server, ends this many seconds '
            'after its last report, as some monitors send no recoveries. '
            '0: never.',
        ),
        cfg.BoolOpt(
            'resolve_host_names',
            default=True,
            help="Look the compute hosts' names up, and keep webhooks from "
            'those addresses as well as from the ones that Nova gives.',
        ),
    ],
    'nova': [
        cfg.IntOpt(
            'report_interval',
            default=10,
            min=1,
            help="Seconds between a compute host's heartbeats, as in Nova's "
            'option of this name.',
        ),
    ],
}
