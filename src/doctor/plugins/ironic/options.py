"""Doctor's sections of ironic.conf."""

from keystoneauth1 import loading
from oslo_config import cfg

from doctor.drivers.oneview import options as oneview

SECTION = 'doctor'
MAX_TIMEOUT = 24 * 3600

_OWN = [
    cfg.IntOpt(
        'wait_timeout',
        default=600,
        min=1,
        max=MAX_TIMEOUT,
        help="Seconds to wait for a node's ports, or for Doctor to answer.",
    ),
    cfg.BoolOpt(
        'wait_for_flat_binding',
        default=False,
        help='Make doctor-flat wait for ports to become ACTIVE. They do only '
        'if an ML2 driver binds baremetal ports on the flat network.',
    ),
    cfg.URIOpt(
        'endpoint_override',
        schemes=['http', 'https'],
        help="The URL of doctor-api, in place of the catalog's.",
    ),
    cfg.StrOpt('region_name', help='Region of the endpoint to use.'),
    cfg.ListOpt(
        'valid_interfaces',
        default=['internal', 'public'],
        help='Interfaces to look for in the catalog, best first.',
    ),
]


def register(conf: cfg.ConfigOpts) -> None:
    conf.register_opts(_OWN, SECTION)
    loading.register_session_conf_options(conf, SECTION)
    conf.register_opts(loading.get_auth_common_conf_options(), SECTION)


def list_options() -> list[tuple[str, list[cfg.Opt]]]:
    """For oslo-config-generator, with those of `auth_type = v3password`."""
    options = [
        *_OWN,
        *loading.get_auth_common_conf_options(),
        *loading.get_auth_plugin_conf_options('v3password'),
        *loading.get_session_conf_options(),
    ]
    return [(SECTION, options), (oneview.SECTION, oneview.OPTIONS)]
