"""`doctor-neutron-release-all`. It needs neither Doctor nor the driver."""

import sys

from neutron import manager
from neutron.common import config
from neutron.conf.plugins.ml2 import config as ml2_config
from oslo_config import cfg

from doctor.plugins.neutron import blocks

_DRY_RUN = cfg.BoolOpt('dry-run', help='Only list the ports that are held.')


def main() -> None:
    conf = cfg.CONF
    conf.register_cli_opt(_DRY_RUN)
    config.register_common_config_options()
    ml2_config.register_ml2_plugin_opts()
    try:
        config.init(sys.argv[1:])
    except cfg.Error as error:
        sys.exit(f'doctor-neutron-release-all: {error}')
    if not conf.core_plugin:
        sys.exit("doctor-neutron-release-all: give Neutron's --config-file")
    # Some drivers work only in Neutron's own workers, and the notifier for
    # Ironic does not load while Doctor is down.
    conf.set_override('mechanism_drivers', [], 'ml2')
    conf.set_override('service_plugins', [])
    conf.set_override('enable_notifications', False, 'ironic')
    manager.init()
    for id in blocks.held_port_ids():
        if not conf.dry_run:
            blocks.release(id, revision=None)
        print(id)
