"""What Ironic and Neutron send, checked and brought to one spelling."""

import re
import uuid
from typing import Annotated, Literal, Self

import pydantic

from doctor.core.http import inputs
from doctor.provisioning.baremetal.options import MAX_TIMEOUT
from doctor.provisioning.baremetal.states import Operation

MAX_PORTS = 256
MAX_VIFS = 16
MAX_HANDLERS = 16
EVENT_NAME = r'[a-z0-9_-]+\.[a-z0-9_.-]+'

_MAC = re.compile(r'[0-9a-f]{12}')


def canonical_mac(text: str) -> str:
    """Take 52:54:00:AB:CD:EF, 52-54-0-ab-cd-ef, 5254.00ab.cdef and so on."""
    groups = re.split(r'[:.-]', text.strip().lower())
    if len(groups) == 6 and all(groups):
        groups = [group.zfill(2) for group in groups]
    digits = ''.join(groups)
    if not _MAC.fullmatch(digits) or len(set(map(len, groups))) > 1:
        raise ValueError(f'{text!r} is not a MAC address')
    return bytes.fromhex(digits).hex(':')


def canonical_uuid(text: str) -> str:
    try:
        return str(uuid.UUID(text.strip()))
    except ValueError:
        raise ValueError(f'{text!r} is not a UUID') from None


def uuid_or_none(text: str | None) -> str | None:
    try:
        return canonical_uuid(text or '')
    except ValueError:
        return None


def _event_name(text: str) -> str:
    if not re.fullmatch(EVENT_NAME, text):
        raise ValueError(f'{text!r} is not <interface>.<name>')
    return text


_BLANK_IS_NONE = pydantic.BeforeValidator(
    lambda value: None if value == '' else value
)

Mac = Annotated[inputs.Id, pydantic.AfterValidator(canonical_mac)]
Uuid = Annotated[inputs.Id, pydantic.AfterValidator(canonical_uuid)]
Word = Annotated[inputs.Name, inputs.ANY_CASE]
Kind = Literal['port', 'portgroup']


class EventForm(pydantic.BaseModel, extra='allow'):
    """Further fields are kept for the event's handler."""

    event: Annotated[Word, pydantic.AfterValidator(_event_name)]
    mac_address: Annotated[Mac | None, _BLANK_IS_NONE] = None
    port_id: Annotated[Uuid | None, _BLANK_IS_NONE] = None
    node_uuid: Annotated[Uuid | None, _BLANK_IS_NONE] = None
    host: inputs.Name | None = pydantic.Field(None, alias='binding:host_id')

    @property
    def node_id(self) -> str | None:
        return self.node_uuid or uuid_or_none(self.host)


class EventBatch(pydantic.BaseModel):
    """For OpenAPI. The door reads each event by itself."""

    events: list[EventForm]


class VifForm(inputs.Input):
    """A Neutron port, which Ironic calls a VIF."""

    id: Uuid
    network: Word = pydantic.Field(
        description='tenant, provisioning or cleaning'
    )


class PortForm(inputs.Input):
    """One of Ironic's ports or port groups."""

    id: Uuid
    kind: Annotated[Kind, inputs.ANY_CASE] = 'port'
    mac_address: Annotated[Mac | None, _BLANK_IS_NONE] = None


class WaitingPortForm(PortForm):
    vifs: list[VifForm] = pydantic.Field([], max_length=MAX_VIFS)


class NodeForm(inputs.Input):
    name: inputs.Name | None = None
    ports: list[PortForm] = pydantic.Field([], max_length=MAX_PORTS)

    @pydantic.model_validator(mode='after')
    def _has_distinct_ports(self) -> Self:
        if len({port.id for port in self.ports}) < len(self.ports):
            raise ValueError('ports: an id is given twice')
        return self


class WaitForm(NodeForm):
    operation: Annotated[Operation, inputs.ANY_CASE]
    waiting_for: list[Word] = pydantic.Field(
        min_length=1, max_length=MAX_HANDLERS
    )
    timeout: float | None = pydantic.Field(None, gt=0, le=MAX_TIMEOUT)
    ports: list[WaitingPortForm] = pydantic.Field(  # type: ignore[assignment]
        [], max_length=MAX_PORTS
    )

    @property
    def handlers(self) -> list[str]:
        return sorted(set(self.waiting_for))

    @property
    def vifs(self) -> dict[str, str]:
        """Each Neutron port's network, by its id."""
        return {v.id: v.network for port in self.ports for v in port.vifs}
