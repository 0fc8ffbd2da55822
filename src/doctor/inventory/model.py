"""Hosts and servers as Doctor knows them."""

from datetime import datetime
from typing import NamedTuple


class Host(NamedTuple):
    name: str  # nova-compute's service host
    aliases: tuple[str, ...] = ()  # hypervisor names and addresses


class Flavor(NamedTuple):
    name: str
    vcpus: int
    memory_mb: int
    root_gb: int
    ephemeral_gb: int


class Server(NamedTuple):
    id: str
    name: str
    project_id: str
    user_id: str
    host: str | None
    state: str  # Nova's vm_state
    task: str | None
    flavor: Flavor
    updated_at: datetime  # by Nova's clock
