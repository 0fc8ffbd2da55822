"""An ML2 driver that binds a port to any host and wires it at once."""

from neutron.db import provisioning_blocks
from neutron_lib import constants
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import resources
from neutron_lib.plugins.ml2 import api


class LabMechanismDriver(api.MechanismDriver):
    def initialize(self):
        pass

    @property
    def connectivity(self):
        return portbindings.CONNECTIVITY_L2

    def bind_port(self, context):
        context.set_binding(
            context.segments_to_bind[0][api.ID],
            portbindings.VIF_TYPE_OVS,
            {portbindings.CAP_PORT_FILTER: True},
        )

    def update_port_postcommit(self, context):
        # Report as an L2 agent would. Setting ACTIVE directly would go round
        # other blocks.
        port = context.current
        if (
            context.vif_type == portbindings.VIF_TYPE_OVS
            and port['admin_state_up']
            and port['status'] == constants.PORT_STATUS_DOWN
        ):
            provisioning_blocks.provisioning_complete(
                context.plugin_context,
                port['id'],
                resources.PORT,
                provisioning_blocks.L2_AGENT_ENTITY,
            )
