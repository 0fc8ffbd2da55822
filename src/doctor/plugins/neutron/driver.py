"""Holds ports with one block, until Doctor releases them. It binds none."""

import functools
import logging
from typing import Any

import oslo_messaging
from neutron_lib.plugins.ml2 import api
from oslo_config import cfg

from doctor.plugins.neutron import blocks, options
from doctor.plugins.neutron.endpoint import Endpoint
from doctor.plugins.neutron.prompter import Prompter
from doctor.plugins.neutron.selection import Selection, is_bound_anew

LOG = logging.getLogger(__name__)

_EXCHANGE = 'doctor'


class DoctorMechanismDriver(api.MechanismDriver):
    def initialize(self) -> None:
        cfg.CONF.register_opts(options.OPTIONS, options.SECTION)
        self._options = own = cfg.CONF[options.SECTION]
        self._selection = Selection(own.networks, own.vnic_types)
        self._prompter = Prompter(self._cast)
        if not own.networks:
            LOG.warning('[ml2_doctor] networks is empty, so no port is held')

    def start_rpc_listeners(self) -> list[Any]:
        target = oslo_messaging.Target(
            _EXCHANGE, f'{self._options.topic}-ml2', server=cfg.CONF.host
        )
        server = oslo_messaging.get_rpc_server(
            self._transport, target, [Endpoint()]
        )
        server.start()
        LOG.info('Serving Doctor on topic %s', target.topic)
        return [server]

    def create_port_precommit(self, context: Any) -> None:
        # Even if it is unbound: its DHCP agent reports now, and only now.
        if self._selection.may_be_held(port := context.current):
            blocks.put_on(context.plugin_context, port['id'])

    def update_port_precommit(self, context: Any) -> None:
        before, after = context.original or context.current, context.current
        if self._selection.may_be_held(after):
            if is_bound_anew(before, after):
                blocks.put_on(context.plugin_context, after['id'])
        elif self._selection.may_be_held(before):
            blocks.take_off(context.plugin_context, after['id'])

    def create_port_postcommit(self, context: Any) -> None:
        if self._selection.may_be_held(port := context.current):
            self._prompter.prompt(port['id'])

    delete_port_postcommit = create_port_postcommit

    def update_port_postcommit(self, context: Any) -> None:
        before, after = context.original or context.current, context.current
        if any(map(self._selection.may_be_held, (before, after))):
            anew = is_bound_anew(before, after)
            revision = before.get('revision_number', -1) if anew else -1
            self._prompter.prompt(after['id'], revision)

    @functools.cached_property
    def _transport(self) -> Any:
        """Made on first use, so after Neutron has forked."""
        url = self._options.transport_url
        return oslo_messaging.get_rpc_transport(cfg.CONF, url)

    def _cast(self, ports: dict[str, int]) -> None:
        target = oslo_messaging.Target(_EXCHANGE, self._options.topic)
        client = oslo_messaging.get_rpc_client(
            self._transport, target, retry=1
        )
        client.cast({}, 'ports_changed', ports=ports)
