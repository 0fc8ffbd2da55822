"""Ironic's agent deploy without the parts that talk to a ramdisk.

All its calls to the network interface are left as Ironic makes them.
"""

import functools
import hashlib

from ironic.common import states
from ironic.conductor import utils
from ironic.drivers import base
from ironic.drivers.modules import agent

# Ironic hashes the password anew for each Redfish call: half a second each.
hashlib.pbkdf2_hmac = functools.cache(hashlib.pbkdf2_hmac)


class LabDeploy(agent.CustomAgentDeploy):
    @base.deploy_step(priority=100)
    def deploy(self, task):
        super().deploy(task)  # returning its DEPLOYWAIT would await the agent

    @base.deploy_step(priority=40)
    def tear_down_agent(self, task):
        utils.node_power_action(task, states.POWER_OFF)

    def prepare_cleaning(self, task):
        super().prepare_cleaning(task)  # as above, with CLEANWAIT

    def get_clean_steps(self, task):
        return []

    def prepare_service(self, task):
        super().prepare_service(task)  # and with SERVICEWAIT

    def get_service_steps(self, task):
        return []  # for a step that it does not know, Ironic boots a ramdisk

    def execute_service_step(self, task, step):
        """Any step succeeds."""
