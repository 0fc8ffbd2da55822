from oslo_config import cfg

from doctor.core.clock import DAY
from doctor.core.config import Sections
from doctor.drivers.oneview import options as connection

OPTIONS: Sections = {
    connection.SECTION: [
        *connection.OPTIONS,
        cfg.FloatOpt(
            'periodic_check_interval',
            default=300,
            min=0.01,
            max=DAY,
            help='Seconds between the checks of who holds each server.',
        ),
        cfg.ListOpt(
            'hardware_types',
            default=['doctor-oneview'],
            help="Ironic's nodes of these types are checked.",
        ),
    ],
}
