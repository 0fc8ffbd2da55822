"""Objects, blocks and agents as callers see them."""

from datetime import datetime

import pydantic

from doctor.provisioning.blocks.entry import Block, Entry, State, Status


class BlockFacts(pydantic.BaseModel):
    entity: str
    generation: int
    state: State
    since: datetime
    deadline: datetime | None
    changed_at: datetime
    changed_by: str
    detail: str

    @classmethod
    def of(cls, block: Block) -> 'BlockFacts':
        return cls(**vars(block))


class BlockView(BlockFacts):
    id: str
    object_type: str
    object_id: str
    project_id: str | None


class ObjectView(pydantic.BaseModel):
    key: str  # the marker
    object_type: str
    object_id: str
    project_id: str | None
    status: Status
    blocked: bool
    since: datetime
    held: bool  # by the ML2 driver
    host: str | None
    blocks: list[BlockFacts]

    @classmethod
    def of(cls, entry: Entry) -> 'ObjectView':
        assert entry.status and entry.since
        return cls(
            key=str(entry.key),
            object_type=entry.key.type,
            object_id=entry.key.id,
            project_id=entry.project_id,
            status=entry.status,
            blocked=bool(entry.open_blocks),
            since=entry.since,
            held=entry.is_held,
            host=(entry.hold and entry.hold.port.host) or None,
            blocks=[BlockFacts.of(block) for block in entry.blocks.values()],
        )


class AgentView(pydantic.BaseModel):
    entity: str
    host: str
    networks: list[str]
    vnic_types: list[str]
    registered_at: datetime
