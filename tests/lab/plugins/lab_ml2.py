"""An ML2 driver that binds a port to any host and wires it at once.

A port whose binding names a switch (`switch_info`) can fare otherwise:

- `broken`: the binding fails.
- `instant`: the port is ACTIVE as soon as it is bound.
- `slow`: the status stays as it is, on binding and on unbinding, until the
  port's description is changed.
"""

from neutron.db import provisioning_blocks
from neutron_lib import constants
from neutron_lib.api.definitions import portbindings
from neutron_lib.callbacks import resources
from neutron_lib.plugins import directory
from neutron_lib.plugins.ml2 import api


def switches(port):
    profile = port.get(portbindings.PROFILE) or {}
    links = profile.get('local_link_information') or ()
    return {link.get('switch_info') for link in links}


class LabMechanismDriver(api.MechanismDriver):
    def initialize(self):
        pass

    @property
    def connectivity(self):
        return portbindings.CONNECTIVITY_L2

    def bind_port(self, context):
        if 'broken' in switches(context.current):
            return
        instant = 'instant' in switches(context.current)
        context.set_binding(
            context.segments_to_bind[0][api.ID],
            portbindings.VIF_TYPE_OVS,
            {portbindings.CAP_PORT_FILTER: True},
            status=constants.PORT_STATUS_ACTIVE if instant else None,
        )

    def update_port_postcommit(self, context):
        port, before = context.current, context.original
        nudged = port['description'] != before['description']
        if context.vif_type == portbindings.VIF_TYPE_OVS:
            if nudged or 'slow' not in switches(port):
                self._wire(context)
        elif 'slow' in switches(before) and not context.host:
            # ML2 has just written DOWN, which no switch is so quick to be.
            self._set_status(context, before['status'])
        elif nudged and not context.host:
            self._set_status(context, constants.PORT_STATUS_DOWN)

    def _wire(self, context):
        # Report as an L2 agent would. Setting ACTIVE directly would go round
        # other blocks.
        port = context.current
        if (
            port['admin_state_up']
            and port['status'] == constants.PORT_STATUS_DOWN
        ):
            provisioning_blocks.provisioning_complete(
                context.plugin_context,
                port['id'],
                resources.PORT,
                provisioning_blocks.L2_AGENT_ENTITY,
            )

    def _set_status(self, context, status):
        directory.get_plugin().update_port_status(
            context.plugin_context, context.current['id'], status
        )
