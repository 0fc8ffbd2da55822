"""What a rehearsal takes and answers."""

from typing import Annotated, Literal

import pydantic

from doctor.core.http import inputs

Kind = Literal['host', 'domain']
Outcome = Literal['evacuated', 'no_room', 'reset', 'left_alone']


class Target(inputs.Input):
    name: inputs.Name = pydantic.Field(description='of a host or a domain')
    scope: Annotated[Kind, inputs.ANY_CASE] | None = pydantic.Field(
        None, description='needed only if both have that name'
    )


class RehearsedHost(pydantic.BaseModel):
    host: str
    fenced: bool = pydantic.Field(description='Doctor would cut its power')
    reason: str


class RehearsedProject(pydantic.BaseModel):
    project_id: str
    server_count: int = pydantic.Field(description='that it would hear of')
    unalarmed_count: int = pydantic.Field(description='of those')


class RehearsedAlarm(pydantic.BaseModel):
    alarm_id: str
    name: str
    project_id: str
    action_count: int
    event_types: list[str]
    event_count: int


class RehearsedServer(pydantic.BaseModel):
    server_id: str
    name: str
    project_id: str
    host: str
    state: str
    announced: bool = pydantic.Field(description='its failure is an event')
    alarm_ids: list[str] = pydantic.Field(
        description='those with an action that this would fire'
    )
    outcome: Outcome = pydantic.Field(
        description='once its host is off, and nothing holds actions'
    )
    reason: str
    automatic: bool = pydantic.Field(
        description='Doctor would get that far by itself'
    )

    @property
    def is_unalarmed(self) -> bool:
        return self.announced and not self.alarm_ids


class Rehearsal(pydantic.BaseModel):
    scope: Kind
    name: str
    held: str | None = pydantic.Field(description='why Doctor would not act')
    hosts_down: int = pydantic.Field(description='with those that are already')
    max_hosts_down: int
    evacuation_enabled: bool
    hosts: list[RehearsedHost]
    projects: list[RehearsedProject]
    alarms: list[RehearsedAlarm]
    servers: list[RehearsedServer] = pydantic.Field(
        description='in the order of evacuation'
    )
    unalarmed_server_ids: list[str]
    misfit_server_ids: list[str]
