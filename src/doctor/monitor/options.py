from oslo_config import cfg

from doctor.core.config import Sections
from doctor.core.http.server import listen_options

OPTIONS: Sections = {
    'monitor': [
        *listen_options(port=12345),
        cfg.IntOpt(
            'keep_reports_for',
            default=30 * 86400,
            min=3600,
            max=36500 * 86400,
            help='Seconds until a report is purged. Timelines are kept.',
        ),
    ],
    'rules': [
        cfg.MultiStrOpt(
            'rule',
            default=[],
            sample_default=['compute.host.degraded.memory host low disable 1'],
            help='TYPE SCOPE SEVERITY RESPONSE [WITNESSES], once for each '
            'row. The first row whose shell pattern fits a type decides, and '
            'the built-in rows come last.',
        ),
    ],
}
