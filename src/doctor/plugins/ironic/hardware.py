"""Hardware types that accept Doctor's network interfaces; stock ones don't."""

from ironic.drivers import ipmi, redfish
from oslo_config import cfg

from doctor.plugins.ironic.network import FlatNetwork, NeutronNetwork

_WAITING = [FlatNetwork, NeutronNetwork]


def follow_redfish_options(hardware_type: str) -> None:
    """Ironic looks for this in the section named like the node's driver."""
    option = cfg.StrOpt(
        'verify_ca',
        default='${redfish.verify_ca}',
        help=f'As [redfish] verify_ca, for nodes of the type {hardware_type}.',
    )
    cfg.CONF.register_opt(option, hardware_type)


follow_redfish_options('doctor-redfish')


class IPMIHardware(ipmi.IPMIHardware):
    @property
    def supported_network_interfaces(self) -> list[type]:
        return [*_WAITING, *super().supported_network_interfaces]


class RedfishHardware(redfish.RedfishHardware):
    @property
    def supported_network_interfaces(self) -> list[type]:
        return [*_WAITING, *super().supported_network_interfaces]
