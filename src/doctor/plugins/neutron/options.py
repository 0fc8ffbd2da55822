from oslo_config import cfg, types

SECTION = 'ml2_doctor'
ANY = '*'

OPTIONS = [
    cfg.ListOpt(
        'networks',
        item_type=types.String(
            regex=r'(?i)^(\*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$'
        ),
        default=[],
        help='Ids of the networks whose ports Doctor holds, or * for all. '
        'By default it holds none.',
    ),
    cfg.ListOpt(
        'vnic_types',
        item_type=types.String(regex=r'^[^\s;]+$'),
        default=[ANY],
        help='Only ports of these vnic types are held.',
    ),
    cfg.StrOpt(
        'transport_url',
        secret=True,
        help="Doctor's rpc_transport_url; by default Neutron's own broker.",
    ),
    cfg.StrOpt(
        'topic',
        default='doctor-provisioning',
        help="Doctor's [provisioning] topic.",
    ),
]


def list_options() -> list[tuple[str, list[cfg.Opt]]]:
    return [(SECTION, OPTIONS)]
