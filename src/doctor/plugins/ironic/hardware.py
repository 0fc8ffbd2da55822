"""Hardware types that accept Doctor's network interfaces; stock ones don't."""

from ironic.drivers import ipmi, redfish
from oslo_config import cfg

from doctor.plugins.ironic.network import FlatNetwork, NeutronNetwork

# Ironic looks for this option in the section named like the node's driver.
cfg.CONF.register_opt(
    cfg.StrOpt(
        'verify_ca',
        default='${redfish.verify_ca}',
        help='As [redfish] verify_ca, for nodes of the type doctor-redfish.',
    ),
    'doctor-redfish',
)

_WAITING = [FlatNetwork, NeutronNetwork]


class IPMIHardware(ipmi.IPMIHardware):
    @property
    def supported_network_interfaces(self) -> list[type]:
        return [*_WAITING, *super().supported_network_interfaces]


class RedfishHardware(redfish.RedfishHardware):
    @property
    def supported_network_interfaces(self) -> list[type]:
        return [*_WAITING, *super().supported_network_interfaces]
