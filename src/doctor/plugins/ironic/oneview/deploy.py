"""Ironic's `direct` deploy, with a profile only while the server is used."""

import contextlib
import logging
from typing import Any

from ironic.common import dhcp_factory, exception, faults, states
from ironic.conductor import task_manager, utils
from ironic.drivers import base
from ironic.drivers.modules import agent, deploy_utils, pxe_base

from doctor.plugins.ironic.oneview import tenure
from doctor.plugins.ironic.oneview.tenure import TakenError, Tenure

LOG = logging.getLogger(__name__)


class Allocating(base.DeployInterface):
    """Goes in front of an agent's deploy interface.

    Where that would touch a server that somebody else holds, this does only
    the part that is on Ironic's side.
    """

    def __init__(self) -> None:
        super().__init__()
        tenure.appliance()  # a bad [oneview] stops the conductor's start

    def get_properties(self) -> dict[str, str]:
        return {**super().get_properties(), **tenure.PROPERTIES}

    def validate(self, task: Any) -> None:
        Tenure(task).validate()
        super().validate(task)

    def prepare(self, task: Any) -> None:
        # It is also called when another conductor takes the node over.
        if task.node.provision_state == states.DEPLOYING:
            Tenure(task).acquire()
        super().prepare(task)

    def clean_up(self, task: Any) -> None:
        if Tenure(task).may_touch():
            super().clean_up(task)
            return
        _remove_boot_files(task)
        dhcp_factory.DHCPFactory().clean_dhcp(task)

    @task_manager.require_exclusive_lock  # type: ignore[untyped-decorator]
    def tear_down(self, task: Any) -> Any:
        held = Tenure(task)
        if held.may_touch():
            super().tear_down(task)
        else:
            task.driver.storage.detach_volumes(task)
            deploy_utils.tear_down_storage_configuration(task)
            task.driver.network.unconfigure_tenant_networks(task)
            task.driver.network.remove_provisioning_network(task)
        if utils.skip_automated_cleaning(task.node):
            held.release()
        return states.DELETED

    def prepare_cleaning(self, task: Any) -> Any:
        Tenure(task).acquire()
        return super().prepare_cleaning(task)

    def tear_down_cleaning(self, task: Any) -> None:
        try:
            if Tenure(task).may_touch():
                super().tear_down_cleaning(task)
            else:
                _remove_boot_files(task)
                task.driver.network.remove_cleaning_network(task)
        finally:
            tenure.past_cleaning.add(task)
            _release_after_cleaning(task)

    def restore_interface(self, task: Any) -> None:
        """The only call after a cleaning that is off, or has no ramdisk.

        It also follows one that fails, but then no deploy can come next.
        """
        super().restore_interface(task)
        node = task.node
        if node.provision_state != states.CLEANING:
            return
        try:
            Tenure(task).forget_other_owners()
            _release_after_cleaning(task)
        except exception.IronicException as error:
            # To raise here would leave the node in `cleaning` for good.
            LOG.error('Node %s may keep a profile: %s', node.uuid, error)


class DirectDeploy(Allocating, agent.AgentDeploy):
    """`direct`, for servers that OneView's other users may take."""


def _release_after_cleaning(task: Any) -> None:
    # After a failed step Ironic leaves the power on, since firmware may be
    # half written. The profile cannot go without the power.
    if task.node.fault != faults.CLEAN_FAILURE:
        Tenure(task).release()


def _remove_boot_files(task: Any) -> None:
    """Other kinds of boot would eject the present owner's virtual media."""
    boot = task.driver.boot
    if isinstance(boot, pxe_base.PXEBaseMixin):
        boot.clean_up_ramdisk(task)
        with contextlib.suppress(TakenError):  # it ends with secure boot
            boot.clean_up_instance(task)
