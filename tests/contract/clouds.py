"""The two clouds that the drivers must not be able to tell apart."""

import contextlib

from oslo_config import cfg

from doctor.drivers import session
from tests.lab.labtool import api, processes, servers, settings


def configure(credentials, **sections):
    """Return a configuration for the drivers, as if read from a file."""
    conf = cfg.ConfigOpts()
    session.register_options(conf)
    conf([], default_config_files=[], default_config_dirs=[])
    # The plugin's own options too, which would else come with the session.
    for section, options in session.list_options():
        conf.register_opts(options, section)
    sections['service_credentials'] = {'auth_type': 'v3password'} | credentials
    for section, options in sections.items():
        for name, value in options.items():
            conf.set_override(name, value, section)
    return conf


def connect(driver_class, credentials, **sections):
    conf = configure(credentials, **sections)
    return driver_class(session.open_session(conf), conf)


class SimulatedCloud:
    host = 'compute3'
    hypervisor = 'compute3.example.org'

    def __init__(self, simulator):
        self.credentials = simulator.credentials
        self.project_id = simulator.project_id
        self._cloud = simulator.cloud

    def boot(self, project):
        return self._cloud.boot(project, self.host).id

    def delete(self, server_id):
        self._cloud.delete(server_id)

    def boot_group(self, policy, count):
        """Return the id of a group on `host`, and those of its members."""
        ids = [self.boot('tenant-a') for _ in range(count)]
        return self._cloud.create_group(policy, ids).id, ids

    def delete_group(self, group_id, server_ids):
        for server_id in server_ids:
            self.delete(server_id)

    def set_metadata(self, server_id, metadata):
        self._cloud.set_metadata(server_id, metadata)

    def restart_host(self):
        self._cloud.set_power(self.host, on=False)
        self._cloud.set_power(self.host, on=True)

    def create_port(self, name):
        fields = {'name': name, 'vnic_type': 'baremetal'}
        return self._cloud.create_port('tenant-a', **fields).id

    def bind_port(self, port_id, host, works=True):
        self._cloud.change_port(
            port_id,
            host=host,
            vif_type='ovs' if works else 'binding_failed',
            status='ACTIVE' if works else 'DOWN',
        )

    def delete_port(self, port_id):
        self._cloud.delete_port(port_id)

    @contextlib.contextmanager
    def network(self, *physnets):
        yield self._cloud.create_network(*physnets).id

    def set_profile(self, port_id, profile):
        self._cloud.change_port(port_id, profile=profile)


class LabCloud:
    host = 'compute3'
    hypervisor = 'compute3'

    def credentials(self, name):
        return {
            'auth_url': settings.CATALOG['keystone'][1],
            'username': settings.TENANTS.get(name, name),
            'password': settings.PASSWORD,
            'project_name': 'service' if name == 'doctor' else name,
            'user_domain_name': 'Default',
            'project_domain_name': 'Default',
        }

    def project_id(self, name):
        return api.Client(project=name).project_id

    def boot(self, project):
        (server_id,) = servers.seed(self.host, 1, project)
        return server_id

    def delete(self, server_id):
        servers.delete(api.Client(), [server_id])

    def boot_group(self, policy, count):
        body = {'server_group': {'name': 'contract', 'policy': policy}}
        admin = api.Client(project='tenant-a')
        reply = admin('nova', 'POST', '/os-server-groups', body)
        id = reply['server_group']['id']
        return id, servers.seed(self.host, count, 'tenant-a', group=id)

    def delete_group(self, group_id, server_ids):
        admin = api.Client(project='tenant-a')
        servers.delete(admin, server_ids)
        admin('nova', 'DELETE', f'/os-server-groups/{group_id}')

    def set_metadata(self, server_id, metadata):
        path = f'/servers/{server_id}/metadata'
        api.Client()('nova', 'PUT', path, {'metadata': metadata})

    def restart_host(self):
        processes.ALL[self.host].stop()
        processes.start([processes.ALL[self.host]])

    def create_port(self, name):
        admin = api.Client(project='tenant-a')
        found = admin('neutron', 'GET', '/v2.0/networks?name=tenant-a-net')
        port = {
            'name': name,
            'network_id': found['networks'][0]['id'],
            'binding:vnic_type': 'baremetal',
        }
        reply = admin('neutron', 'POST', '/v2.0/ports', {'port': port})
        return reply['port']['id']

    def bind_port(self, port_id, host, works=True):
        link = {'switch_info': 'sound' if works else 'broken'}
        port = {
            'binding:host_id': host,
            'binding:profile': {'local_link_information': [link]},
        }
        api.Client('doctor', 'service')(  # a profile takes the service role
            'neutron', 'PUT', f'/v2.0/ports/{port_id}', {'port': port}
        )

    def delete_port(self, port_id):
        api.Client()('neutron', 'DELETE', f'/v2.0/ports/{port_id}')

    @contextlib.contextmanager
    def network(self, *physnets, project='tenant-a'):
        """With a segment on each physical network; None is a tunnel."""
        admin = api.Client(project=project)
        segments = [
            {
                'provider:network_type': 'flat',
                'provider:physical_network': name,
            }
            if name
            else {'provider:network_type': 'vxlan'}
            for name in physnets
        ]
        body = {'network': {'segments': segments}}
        id = admin('neutron', 'POST', '/v2.0/networks', body)['network']['id']
        try:
            yield id
        finally:
            path = f'/v2.0/ports?network_id={id}'
            for port in admin('neutron', 'GET', path)['ports']:
                self.delete_port(port['id'])
            admin('neutron', 'DELETE', f'/v2.0/networks/{id}')

    def set_profile(self, port_id, profile):
        body = {'port': {'binding:profile': profile}}
        service = api.Client('doctor', 'service')
        service('neutron', 'PUT', f'/v2.0/ports/{port_id}', body)
