"""What callers send, whether by REST or by RPC."""

import contextlib
import uuid
from typing import Annotated, Any, Literal

import pydantic

from doctor.core.http import inputs
from doctor.provisioning.blocks.entry import Key, Outcome, State, Status
from doctor.provisioning.blocks.options import MAX_TIMEOUT
from doctor.provisioning.blocks.ports.rules import DHCP, L2

MAX_BATCH = 1000

Action = Literal['add', 'complete', 'fail', 'remove']


def _trimmed(text: object) -> object:
    return text.strip() if isinstance(text, str) else text


def _lower_if_uuid(text: str) -> str:
    """A UUID in any letter case is one id. Other ids are taken as given."""
    with contextlib.suppress(ValueError):
        if str(uuid.UUID(text)) == text.lower():
            return text.lower()
    return text


_FILLED = pydantic.StringConstraints(min_length=1)
_UPPER_CASE = pydantic.BeforeValidator(
    lambda word: word.strip().upper() if isinstance(word, str) else word
)

Text = Annotated[
    str, _FILLED, *inputs.text_up_to(255), pydantic.BeforeValidator(_trimmed)
]
Word = Annotated[str, _FILLED, *inputs.text_up_to(255), inputs.ANY_CASE]
ObjectType = Annotated[
    str,
    pydantic.StringConstraints(max_length=64, pattern=r'^[a-z0-9_.:-]+$'),
    inputs.ANY_CASE,
]
ObjectId = Annotated[Text, pydantic.AfterValidator(_lower_if_uuid)]
Addresses = Annotated[
    list[pydantic.IPvAnyAddress], pydantic.Field(max_length=MAX_BATCH)
]
AgentEntity = Annotated[Literal['DHCP', 'L2'], _UPPER_CASE]


class ObjectName(inputs.Input):
    object_type: ObjectType
    object_id: ObjectId

    @property
    def key(self) -> Key:
        return Key(self.object_type, self.object_id)


class BlockCall(ObjectName):
    entity: Text
    generation: int | None = pydantic.Field(None, ge=1, le=2**53)
    detail: inputs.Prose | None = None


class Addition(BlockCall):
    # Seconds; 0 for no deadline.
    timeout: float | None = pydantic.Field(None, ge=0, le=MAX_TIMEOUT)
    project_id: Text | None = None


class Report(BlockCall):
    """What it says of a port must be what Neutron says."""

    host: Word | None = None
    addresses: Addresses | None = None


class Batch(inputs.Input):
    # Each is checked by itself, so that a bad one does not lose the others.
    blocks: list[Any] = pydantic.Field(max_length=MAX_BATCH)


class Result(pydantic.BaseModel):
    outcome: Outcome
    generation: int | None = None  # the block's, from now on
    status: Status | None = None  # the object's
    detail: str | None = None  # what makes it invalid


class AgentName(inputs.Input):
    entity: AgentEntity
    host: Word


class Registration(AgentName):
    networks: list[Word] = pydantic.Field([], max_length=100_000)
    vnic_types: list[Word] = pydantic.Field([], max_length=100)

    @pydantic.model_validator(mode='after')
    def _fits_its_entity(self) -> 'Registration':
        if self.entity == L2 and (self.networks or not self.vnic_types):
            raise ValueError('an L2 agent names vnic_types, and no networks')
        if self.entity == DHCP and self.vnic_types:
            raise ValueError('a DHCP agent names no vnic_types')
        return self


class ObjectQuery(inputs.Page):
    marker: Annotated[str, *inputs.text_up_to(320)] | None = None
    object_type: ObjectType | None = None
    object_id: ObjectId | None = None
    status: Annotated[Status, _UPPER_CASE] | None = None


class BlockQuery(inputs.Page):
    object_type: ObjectType | None = None
    object_id: ObjectId | None = None
    entity: Text | None = None
    state: Annotated[State, inputs.ANY_CASE] | None = None
    all: bool = False  # also those that have ended
