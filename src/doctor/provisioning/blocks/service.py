"""The parts of `doctor-provisioning` that serve the ledger."""

import logging
from typing import Any

from doctor.core import rpc
from doctor.core.runtime import Part, Runtime
from doctor.drivers.neutron import Neutron
from doctor.drivers.session import open_session
from doctor.provisioning.blocks.announcer import Announcer
from doctor.provisioning.blocks.housekeeping import Housekeeper
from doctor.provisioning.blocks.intake import Intake
from doctor.provisioning.blocks.ports.sync import PortSync
from doctor.provisioning.blocks.ports.watcher import Watcher
from doctor.provisioning.blocks.rpc.agent_calls import AgentCalls
from doctor.provisioning.blocks.rpc.ledger_calls import LedgerCalls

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
    conf, intake = runtime.conf, Intake(runtime)
    neutron = Neutron(open_session(conf), conf)
    found: list[Part] = [
        Housekeeper(runtime, intake.ledger),
        Watcher(runtime, intake.ledger, neutron),
    ]
    if conf.provisioning.notification_topics:
        found.append(Announcer(runtime))
    sync = intake.ports.driver and PortSync(
        runtime, intake, intake.ports.driver
    )
    if transport := rpc.transport(conf, 'provisioning'):
        endpoints = [
            LedgerCalls(intake),
            AgentCalls(runtime.db, intake),
            sync or _NoDriverExpected(),
        ]
        topic = conf.provisioning.topic
        found.append(
            rpc.Server(transport, topic, conf.host, _RPC_VERSION, endpoints)
        )
    if sync:  # last, so that waiting prompts are read before any release
        found.append(sync)
    return found
