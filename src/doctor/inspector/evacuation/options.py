from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'evacuation': [
        cfg.BoolOpt(
            'enabled',
            default=False,
            help='Evacuate the servers of a fenced host that are opted in. '
            'Their local disks are rebuilt empty.',
        ),
        cfg.ListOpt(
            'metadata_keys',
            default=['doctor:evacuate', 'HA_Enabled'],
            help='By these a server opts in or out. The first that it has '
            'counts.',
        ),
        cfg.ListOpt(
            'projects',
            default=[],
            help='Ids of the projects whose servers are opted in.',
        ),
        cfg.BoolOpt('by_default', default=False, help='Opt all servers in.'),
        cfg.ListOpt(
            'excluded_projects',
            default=[],
            help='Ids of projects whose servers are never evacuated.',
        ),
        cfg.ListOpt(
            'excluded_hosts',
            default=[],
            help='Shell patterns of hosts that are never evacuated.',
        ),
        cfg.ListOpt(
            'excluded_flavors',
            default=[],
            help='Shell patterns of flavors that are never evacuated.',
        ),
        cfg.ListOpt(
            'urgent_projects',
            default=[],
            help='Ids of the projects whose servers go first.',
        ),
        cfg.StrOpt(
            'priority_key',
            default='doctor:priority',
            help='Of the other servers, those with the highest number under '
            'this metadata key go first.',
        ),
        cfg.IntOpt(
            'max_parallel',
            default=4,
            min=1,
            max=64,
            help='Evacuations under way at once, over all hosts.',
        ),
        cfg.FloatOpt(
            'timeout',
            default=600,
            min=0.1,
            help='Seconds after which an evacuation is reported as overdue, '
            'and holds up no other.',
        ),
    ],
}
