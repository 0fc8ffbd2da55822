"""Where the cloud's state comes from: made afresh, or read from a file."""

import uuid
from dataclasses import replace
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from doctor.simulator.identity import ACCOUNTS, Account
from doctor.simulator.records import (
    Network,
    Port,
    PowerState,
    Server,
    State,
    new_port,
    new_service,
    stable_id,
)

_TENANTS = ('tenant-a', 'tenant-b')
_PHYSNETS = {'tenant-a': 'physnet1', 'tenant-b': 'physnet2'}


def new_server(state: State, owner: Account, now: datetime) -> Server:
    """Make the next server, as it is before it has a host."""
    project_name = owner.project_name
    number = len(state.servers) + 1
    return Server(
        id=str(stable_id('server', number)),
        number=number,
        name=f'{project_name}-{number}',
        project_id=owner.project_id,
        user_id=owner.user_id,
        port=new_port(number, project_name),
        created_at=now,
        updated_at=now,
        host=None,
        vm_state='building',
        power_state=PowerState.PENDING,
        task_state='scheduling',
    )


def new_loose_port(project_name: str) -> Port:
    id = uuid.uuid4()
    return Port(
        id=str(id),
        project_id=ACCOUNTS[project_name].project_id,
        network_id=str(stable_id('network', project_name)),
        mac_address='fa:16:3f:' + id.bytes[:3].hex(':'),
    )


def populate(
    hosts: int, servers_per_host: int, now: datetime, crowd: int = 0
) -> State:
    """A `crowd` of projects owns the servers of all hosts but the first."""
    state = State()
    others = {
        f'project-{n}': Account(f'user-{n}', f'project-{n}', roles=())
        for n in range(crowd)
    }
    tenants = [ACCOUNTS[name] for name in _TENANTS]
    in_turn = cycle(others.values())
    for name in ACCOUNTS | others:
        id = str(stable_id('network', name))
        state.networks[id] = Network(id, (_PHYSNETS.get(name),))
    for number in range(1, hosts + 1):
        service = new_service(number, now)
        state.services[service.host] = service
        owners = in_turn if crowd and number > 1 else cycle(tenants)
        for owner in islice(owners, servers_per_host):
            server = replace(
                new_server(state, owner, now),
                host=service.host,
                vm_state='active',
                power_state=PowerState.RUNNING,
                task_state=None,
            )
            state.servers[server.id] = server
    return state


def load(path: Path) -> State:
    try:
        return TypeAdapter(State).validate_json(path.read_bytes())
    except ValidationError as error:
        raise ValueError(f'{path} is not a simulator state file') from error


def save(state: State, path: Path) -> None:
    # Renamed into place, so that a crash leaves the last state whole.
    draft = path.with_name(f'{path.name}.new')
    draft.write_bytes(TypeAdapter(State).dump_json(state))
    draft.replace(path)
