from oslo_config import cfg

from doctor.core.config import Sections

OPTIONS: Sections = {
    'links': [
        cfg.MultiStrOpt(
            'nic',
            default=[],
            help='HOSTS NIC NETWORK...: the physical networks that a NIC or '
            'a bond carries, on the hosts that fit a shell pattern. '
            '`overlay` stands for all tunnelled networks. May be repeated; '
            'the first row that fits a host and a NIC decides.',
        ),
        cfg.MultiStrOpt(
            'bond',
            default=[],
            help="HOSTS BOND MEMBER...: a bond's members. It is down only "
            'when all of them are. May be repeated.',
        ),
        cfg.BoolOpt(
            'mark_ports',
            default=True,
            help='Set `data_plane_status` in Neutron on the ports that a '
            'fault cuts off. Their owners are told either way.',
        ),
        cfg.IntOpt(
            'max_parallel_ports',
            default=8,
            min=1,
            max=24,
            help='Ports that are written to Neutron at once, over all faults.',
        ),
        cfg.FloatOpt(
            'check_interval',
            default=30,
            min=0.01,
            help="Seconds between checks of an open fault's ports against "
            'Neutron.',
        ),
        cfg.FloatOpt(
            'snapshot_interval',
            default=600,
            min=0.1,
            help="Seconds between corrections of the map from Neutron's list.",
        ),
    ],
}
