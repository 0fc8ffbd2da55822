"""Nova's fake hypervisor, with guests that outlive nova-compute."""

from nova import context, objects
from nova.compute import power_state
from nova.virt import fake


class LabDriver(fake.FakeDriverWithoutFakeNodes):
    def init_host(self, host):
        super().init_host(host)
        for server in objects.InstanceList.get_by_host(
            context.get_admin_context(), host
        ):
            if server.power_state != power_state.NOSTATE:
                self.instances[server.uuid] = fake.FakeInstance(
                    server.name, server.power_state, server.uuid
                )
                self.resources.claim(
                    server.vcpus, server.memory_mb, server.root_gb
                )

    def get_host_ip_addr(self):
        return '127.0.0.1'

    def post_live_migration(
        self, context, instance, block_device_info, migrate_data=None
    ):
        # The guest has left this host.
        self.destroy(context, instance, network_info=None)
