"""`doctor-redfish`, with only the interfaces that know of OneView."""

from doctor.plugins.ironic import hardware
from doctor.plugins.ironic.oneview import deploy, guards

hardware.follow_redfish_options('doctor-oneview')


class OneViewHardware(hardware.RedfishHardware):
    @property
    def supported_deploy_interfaces(self) -> list[type]:
        return [deploy.DirectDeploy]

    @property
    def supported_power_interfaces(self) -> list[type]:
        return [guards.Power]

    @property
    def supported_management_interfaces(self) -> list[type]:
        return [guards.Management]
