from oslo_config import cfg

from doctor.profiler import results

OPTIONS = {
    'profiler': [
        cfg.MultiStrOpt(
            'pattern',
            default=[],
            help='"CHECKPOINT REGEX": the lines of a log that `doctor '
            'profile` takes for that checkpoint. May be repeated. Groups '
            'named time, took, host, server, event and alarm say more of '
            'a line.',
        ),
        cfg.BoolOpt(
            'default_patterns',
            default=True,
            help="Know the lines of Nova, Ceilometer, Aodh and OPNFV Doctor's "
            'samples too.',
        ),
        cfg.StrOpt(
            'time_zone',
            default='UTC',
            help='Of the times in logs and reports that name none: a name '
            'such as Europe/Paris, an offset such as +01:00, or "local".',
        ),
        cfg.FloatOpt(
            'fault_gap',
            default=30,
            min=0,
            max=86400,
            help='Seconds without a checkpoint in the logs, after which the '
            'next one is of another fault.',
        ),
        cfg.FloatOpt(
            'report_limit',
            default=1,
            min=0,
            help='Seconds within which the last alarm must arrive for a '
            'posted result to be a PASS.',
        ),
        cfg.MultiStrOpt(
            'report_field',
            default=[],
            help='"NAME=VALUE" for a posted result. May be repeated. The '
            f'names are {", ".join(results.FIELDS)}.',
        ),
        cfg.StrOpt(
            'report_token',
            secret=True,
            help='Sent with a posted result as X-Auth-Token.',
        ),
    ]
}
