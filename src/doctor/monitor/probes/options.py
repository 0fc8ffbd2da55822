from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'probes': [
        cfg.MultiStrOpt(
            'network',
            default=[],
            sample_default=['management icmp nova'],
            help='NAME METHODS ADDRESSES, once for each network. With none, '
            'nothing is probed. The methods are icmp and tcp:PORT. Addresses '
            'are given by `nova`, a template such as {host}.storage.example, '
            'HOST=ADDRESS pairs, or the absolute path of a file of pairs.',
        ),
        cfg.MultiStrOpt(
            'reference',
            default=[],
            sample_default=['management 192.0.2.1 192.0.2.2'],
            help='NETWORK ADDRESSES: machines that are no compute hosts. '
            'While none of them answers, the monitor is blind there.',
        ),
        cfg.StrOpt(
            'hosts',
            default='*',
            help="Shell patterns for those of Nova's hosts that are probed.",
        ),
        cfg.StrOpt(
            'skip_hosts',
            default='',
            help='Shell patterns for exceptions to `hosts`.',
        ),
        cfg.FloatOpt(
            'interval',
            default=0.2,
            min=0.01,
            max=60,
            help='Seconds between the probes of one address.',
        ),
        cfg.FloatOpt(
            'timeout',
            default=0.15,
            min=0.01,
            max=60,
            help='Seconds after which a probe is a miss. It may be longer '
            'than the interval.',
        ),
        cfg.IntOpt(
            'misses',
            default=3,
            # The first miss cannot tell a host's failure from the monitor's.
            min=2,
            help='Misses in a row that make a host silent on a network.',
        ),
        cfg.StrOpt(
            'decisive_networks',
            default='',
            help='Networks on which lasting silence means down, even if the '
            'host answers on others.',
        ),
        cfg.FloatOpt(
            'decisive_after',
            default=10,
            min=0,
            max=86400,
            help='Seconds for which that silence must last.',
        ),
        cfg.FloatOpt(
            'blind_share',
            default=0.5,
            min=0,
            max=1,
            help='The monitor is blind on a network when it loses more than '
            'this share of the hosts at once, and at least two.',
        ),
        cfg.FloatOpt(
            'recovery_period',
            default=10,
            min=0,
            max=86400,
            help='Seconds for which a monitor that was blind must see again '
            'before it blames a host.',
        ),
    ],
}
