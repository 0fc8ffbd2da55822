"""The parts of `doctor-provisioning` that serve the ledger."""

import logging
from typing import Any

from doctor.core import rpc
from doctor.core.runtime import Part, Runtime
from doctor.drivers.neutron import Neutron
from doctor.drivers.session import open_session
from doctor.provisioning.blocks.agent_calls import AgentCalls
from doctor.provisioning.blocks.announcer import Announcer
from doctor.provisioning.blocks.desk import Desk
from doctor.provisioning.blocks.housekeeping import Housekeeper
from doctor.provisioning.blocks.keeper import Keeper
from doctor.provisioning.blocks.ledger_calls import LedgerCalls
from doctor.provisioning.blocks.watcher import Watcher

LOG = logging.getLogger(__name__)

# That of the newest of Neutron's own agent calls, so that agents' stubs fit.
_RPC_VERSION = '1.10'


class _NoDriverExpected:
    @rpc.exposed
    def ports_changed(self, context: rpc.Context, ports: Any) -> None:
        LOG.error(
            'Neutron holds ports for Doctor, and none is released while '
            '[provisioning] ml2_driver is false'
        )


def parts(runtime: Runtime) -> list[Part]:
    conf, desk = runtime.conf, Desk(runtime)
    neutron = Neutron(open_session(conf), conf)
    found: list[Part] = [
        Housekeeper(runtime, desk.ledger),
        Watcher(runtime, desk.ledger, neutron),
    ]
    if conf.provisioning.notification_topics:
        found.append(Announcer(runtime))
    keeper = desk.ports.driver and Keeper(runtime, desk, desk.ports.driver)
    if transport := rpc.transport(conf, 'provisioning'):
        endpoints = [
            LedgerCalls(desk),
            AgentCalls(runtime.db, desk),
            keeper or _NoDriverExpected(),
        ]
        topic = conf.provisioning.topic
        found.append(
            rpc.Server(transport, topic, conf.host, _RPC_VERSION, endpoints)
        )
    if keeper:  # last, so that waiting prompts are read before any release
        found.append(keeper)
    return found
