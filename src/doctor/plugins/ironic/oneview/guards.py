"""Redfish power and management that leave another owner's server alone."""

import logging
from typing import Any

from ironic.common import states
from ironic.drivers.modules.redfish import management, power

from doctor.drivers.oneview.ownership import Owner
from doctor.plugins.ironic.oneview import tenure
from doctor.plugins.ironic.oneview.tenure import OneViewError, Tenure

LOG = logging.getLogger(__name__)


class Power(power.RedfishPower):
    def get_properties(self) -> dict[str, str]:
        return {**super().get_properties(), **tenure.PROPERTIES}

    def validate(self, task: Any) -> None:
        super().validate(task)
        held = Tenure(task)
        # A cleaning without a ramdisk asks nothing of the deploy interface.
        if task.node.provision_state == states.CLEANING:
            held.admit_to_cleaning()

    def set_power_state(
        self, task: Any, power_state: str, timeout: int | None = None
    ) -> None:
        try:
            Tenure(task).refuse_if_taken()
        except OneViewError as error:
            # With [conductor] poweroff_in_cleanfail, to raise here would
            # leave the node in `cleaning` for good.
            if task not in tenure.past_cleaning:
                raise
            LOG.warning('The power is left as it is. %s', error)
        else:
            super().set_power_state(task, power_state, timeout=timeout)

    def reboot(self, task: Any, timeout: int | None = None) -> None:
        Tenure(task).refuse_if_taken()
        super().reboot(task, timeout=timeout)

    def supports_power_sync(self, task: Any) -> bool:
        """If not, Ironic notes a change of power and does not undo it."""
        try:
            held = Tenure(task)
            is_permanent = held.claim.takes_any_profile
            return is_permanent or held.look().owner is Owner.IRONIC
        except OneViewError:
            return False


class Management(management.RedfishManagement):
    def set_boot_device(
        self, task: Any, device: str, persistent: bool = False
    ) -> None:
        Tenure(task).refuse_if_taken()
        super().set_boot_device(task, device, persistent=persistent)

    def set_boot_mode(self, task: Any, mode: str) -> None:
        Tenure(task).refuse_if_taken()
        super().set_boot_mode(task, mode)

    def set_secure_boot_state(self, task: Any, state: bool) -> None:
        Tenure(task).refuse_if_taken()
        super().set_secure_boot_state(task, state)

    def inject_nmi(self, task: Any) -> None:
        Tenure(task).refuse_if_taken()
        super().inject_nmi(task)

    def attach_virtual_media(
        self, task: Any, device_type: str, image_url: str
    ) -> None:
        Tenure(task).refuse_if_taken()
        super().attach_virtual_media(task, device_type, image_url)

    def detach_virtual_media(
        self, task: Any, device_types: list[str] | None = None
    ) -> None:
        Tenure(task).refuse_if_taken()
        super().detach_virtual_media(task, device_types)
