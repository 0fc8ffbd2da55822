from oslo_config import cfg

from doctor.core.clock import DAY
from doctor.core.config import Sections, retention

LONGEST = 30 * DAY

OPTIONS: Sections = {
    'maintenance': [
        cfg.StrOpt(
            'command',
            help='Does the work on a host, and exits with 0 when it is over. '
            'It runs without a shell; {host} stands for the name of the host. '
            'Without it, an administrator does the work and says so.',
        ),
        cfg.StrOpt(
            'mandatory_role',
            help='If anybody holds this Keystone role on a project, no work '
            "starts on its servers' hosts without its agreement.",
        ),
        cfg.URIOpt(
            'public_url',
            schemes=['http', 'https'],
            max_length=120,  # with the path, it must fit in a trait
            help="Where projects reach doctor-api, in place of the catalog's "
            'public endpoint.',
        ),
        cfg.FloatOpt(
            'lead_time',
            default=3600,
            min=0,
            max=LONGEST,
            help='Seconds before the start time at which the first hosts are '
            'disabled and their projects asked, unless a session says.',
        ),
        cfg.FloatOpt(
            'reply_timeout',
            default=300,
            min=0,
            max=LONGEST,
            help='Seconds that a project has to reply, unless a session says.',
        ),
        cfg.FloatOpt(
            'duration',
            default=3600,
            min=0.001,
            max=LONGEST,
            help="Seconds from a host's first move to its return, after which "
            'administrators are alerted, unless a session says.',
        ),
        cfg.IntOpt(
            'max_parallel_moves',
            default=2,
            min=1,
            help='Servers that leave one host at once.',
        ),
        cfg.FloatOpt(
            'move_timeout',
            default=1800,
            min=0.001,
            max=LONGEST,
            help="Seconds to wait for one migration, for a project's own "
            'action, or for anything else in the way. Then the host fails.',
        ),
        cfg.FloatOpt(
            'settle_time',
            default=10,
            min=0,
            max=DAY,
            help='Seconds from disabling a host until its servers are listed, '
            'for those to show that were scheduled just before.',
        ),
        cfg.FloatOpt(
            'monitor_grace',
            default=60,
            min=0,
            max=DAY,
            help='Seconds for which a host that Nova hears again stays '
            'suspended while a monitor still has it down.',
        ),
        cfg.FloatOpt(
            'poll_interval',
            default=2,
            min=0.01,
            max=DAY,
            help='Seconds between looks at a host that waits for something.',
        ),
        retention(
            'keep_sessions_for',
            days=365,
            help='Seconds after which an ended session is purged.',
        ),
    ],
}
