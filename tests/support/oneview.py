"""A simulated OneView with a certificate of its own."""

import contextlib
import ssl

import trustme
from oslo_config import cfg

from doctor.drivers.oneview import options
from doctor.drivers.oneview.appliance import Appliance
from doctor.simulator.oneview import OneViewSimulator


class OneView(OneViewSimulator):
    def __init__(self, folder, certified_as='127.0.0.1', **arguments):
        authority = trustme.CA()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(certified_as).configure_cert(tls)
        self.ca_file = str(folder / 'oneview-ca.pem')
        authority.cert_pem.write_to_path(self.ca_file)
        super().__init__(tls, **arguments)

    def settings(self, **changes):
        return {
            'url': self.url,
            'username': self.username,
            'password': self.password,
            'ca_file': self.ca_file,
        } | changes

    def client(self, **changes):
        return Appliance(settings_of(self.settings(**changes)))

    def server(self, uri):
        return self.appliance.servers[uri]

    def profile_on(self, uri):
        return self.server(uri)['serverProfileUri']

    def profiles(self):
        return set(self.appliance.profiles)

    def writes(self):
        """To OneView or to an iLO, logins aside."""
        return [
            (call.method, call.path)
            for call in self.calls
            if call.method != 'GET' and 'login' not in call.path
        ]

    @contextlib.contextmanager
    def intercepting(self, hook):
        self.hook = hook
        try:
            yield
        finally:
            self.hook = None

    def losing_the_race_for(self, server):
        """Another user's profile comes just before the next of ours."""

        def hook(method, path, body, proceed):
            applies = (method, path) == ('POST', '/rest/server-profiles')
            if applies and body['serverHardwareUri'] == server:
                self.take(server)
            return proceed()

        return self.intercepting(hook)

    def node_fields(self, server, **driver_info):
        return {
            'driver_info': {
                'server_hardware_uri': server,
                'dynamic_allocation': True,
            }
            | driver_info,
            'properties': {
                'capabilities': f'server_profile_template_uri:{self.template}'
            },
        }


def settings_of(values):
    conf = cfg.ConfigOpts()
    conf.register_opts(options.OPTIONS, options.SECTION)
    for name, value in values.items():
        conf.set_override(name, value, options.SECTION)
    return options.Settings.from_config(conf)
