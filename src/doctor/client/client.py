"""All the calls, in one class."""

from doctor.client.actions import ActionCalls
from doctor.client.blocks import BlockCalls
from doctor.client.deliveries import DeliveryCalls
from doctor.client.domains import DomainCalls
from doctor.client.drills import DrillCalls
from doctor.client.faults import FaultCalls
from doctor.client.hosts import HostCalls
from doctor.client.maintenance import MaintenanceCalls
from doctor.client.nodes import NodeCalls
from doctor.client.ports import PortCalls
from doctor.client.services import ServiceCalls
from doctor.client.silences import SilenceCalls


class Client(
    ActionCalls,
    BlockCalls,
    DeliveryCalls,
    DomainCalls,
    DrillCalls,
    FaultCalls,
    HostCalls,
    MaintenanceCalls,
    NodeCalls,
    PortCalls,
    ServiceCalls,
    SilenceCalls,
):
    """Calls to both doors. Replies are plain dictionaries, as in OpenAPI."""
