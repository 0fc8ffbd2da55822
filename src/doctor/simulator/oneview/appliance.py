"""Servers, profiles and the tasks that change them."""

import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

TEMPLATE = (
    '/rest/server-profile-templates/5c1b0de0-0000-4000-8000-00000000000a'
)
_HARDWARE_TYPE = '/rest/server-hardware-types/SY-480'
_GROUP = '/rest/enclosure-groups/frames'


@dataclass
class Habits:
    """Where it is not known what an appliance does, this can do either."""

    shows_profile_at_once: bool = True  # on the server, while it is applied
    refuses_at_once: bool = False  # with a 409, in place of a failed task
    removes_while_on: bool = False
    minds_needless_power: bool = True
    task_in_location: bool = True  # else in the body
    last_page_names_itself: bool = False
    keeps_losing_profile: bool = False  # unassigned, after a lost race


class RefusalError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body: Json = {
            'errorCode': code,
            'message': message,
            'details': '',
            'recommendedActions': [],
            'nestedErrors': [],
            'errorSource': None,
            'data': {},
        }


class Appliance:
    """A task ends at the next call, unless `holds_tasks` is set."""

    def __init__(self, servers: int, habits: Habits) -> None:
        self.habits = habits
        self.lock = threading.RLock()
        self.holds_tasks = False
        self.fails_next_profile: str | None = None  # as this state of a task
        self.servers = {s['uri']: s for s in map(_server, range(servers))}
        self.templates = {TEMPLATE: _template()}
        self.profiles: dict[str, Json] = {}
        self.tasks: dict[str, Json] = {}
        self._running: list[tuple[Json, Callable[[], str | None]]] = []

    def run_tasks(self) -> None:
        while self._running and not self.holds_tasks:
            task, finish = self._running.pop(0)
            task.update(taskState=finish() or 'Completed', percentComplete=100)

    def apply(self, draft: Json) -> Json:
        server = find(self.servers, draft.get('serverHardwareUri'))
        uri = f'/rest/server-profiles/{uuid.uuid4()}'
        profile = draft | {'uri': uri, 'state': 'Normal', 'inProgress': False}
        if any(p['name'] == draft['name'] for p in self.profiles.values()):
            return self._refuse('DuplicateProfileName', 'The name is in use.')
        if server['state'] != 'NoProfileApplied':
            if self.habits.keeps_losing_profile:
                self.profiles[uri] = profile | {'serverHardwareUri': None}
            problem = 'A profile is already assigned to the server hardware.'
            return self._fail('ProfileAlreadyExistsInServer', problem)
        if server['powerState'] != 'Off':
            return self._refuse('ServerNotOffError', 'The server is on.')

        def finish() -> str | None:
            failure, self.fails_next_profile = self.fails_next_profile, None
            state = 'ProfileError' if failure else 'ProfileApplied'
            server.update(state=state, serverProfileUri=uri)
            state = 'CreateFailed' if failure else 'Normal'
            profile.update(state=state, inProgress=False)
            return failure

        task = self._start('Create', uri, finish)
        profile.update(state='Creating', inProgress=True, taskUri=task['uri'])
        self.profiles[uri] = profile
        shown = uri if self.habits.shows_profile_at_once else None
        server.update(state='ApplyingProfile', serverProfileUri=shown)
        return task

    def remove(self, uri: str) -> Json:
        profile = find(self.profiles, uri)
        server = self.servers.get(profile['serverHardwareUri'], {})
        is_on = server.get('powerState') == 'On'
        if profile['inProgress']:
            return self._refuse('ProfileBusy', 'The profile is being changed.')
        if is_on and not self.habits.removes_while_on:
            return self._refuse('ServerNotOffError', 'The server is on.')

        def finish() -> None:
            del self.profiles[uri]
            server.update(state='NoProfileApplied', serverProfileUri=None)

        task = self._start('Delete', uri, finish)
        profile.update(state='Deleting', inProgress=True, taskUri=task['uri'])
        server.update(state='RemovingProfile')
        return task

    def set_power(self, uri: str, power: str) -> Json:
        server = find(self.servers, uri)
        if server['powerState'] == power and self.habits.minds_needless_power:
            problem = f'The server is already {power.lower()}.'
            return self._refuse('InvalidPowerControlRequest', problem)
        return self._start(
            f'Power {power.lower()}',
            uri,
            lambda: server.update(powerState=power),
        )

    def _start(
        self, name: str, subject: str | None, finish: Callable[[], str | None]
    ) -> Json:
        task = {
            'type': 'TaskResourceV3',
            'category': 'tasks',
            'uri': f'/rest/tasks/{uuid.uuid4()}',
            'name': name,
            'taskState': 'Running',
            'taskStatus': name,
            'percentComplete': 0,
            'taskErrors': [],
            'associatedResource': {'resourceUri': subject},
        }
        self.tasks[str(task['uri'])] = task
        self._running.append((task, finish))
        return task

    def _refuse(self, code: str, message: str) -> Json:
        if self.habits.refuses_at_once:
            raise RefusalError(409, code, message)
        return self._fail(code, message)

    def _fail(self, code: str, message: str) -> Json:
        task = self._start('Validate', None, lambda: 'Error')
        task['taskErrors'] = [RefusalError(409, code, message).body]
        return task


def find(resources: dict[str, Json], uri: object) -> Json:
    if not isinstance(uri, str) or uri not in resources:
        raise RefusalError(404, 'RESOURCE_NOT_FOUND', 'Resource not found.')
    return resources[uri]


def _server(index: int) -> Json:
    id = f'30373737-3237-4D32-3230-{index + 1:012X}'
    return {
        'type': 'server-hardware-12',
        'category': 'server-hardware',
        'uri': f'/rest/server-hardware/{id}',
        'uuid': id,
        'name': f'frame{index // 12 + 1}, bay {index % 12 + 1}',
        'serialNumber': f'SIM{index + 1:07}',
        'serverProfileUri': None,
        'serverHardwareTypeUri': _HARDWARE_TYPE,
        'serverGroupUri': _GROUP,
        'state': 'NoProfileApplied',
        'status': 'OK',
        'powerState': 'Off',
        'powerLock': False,
    }


def _template() -> Json:
    return {
        'type': 'ServerProfileTemplateV8',
        'category': 'server-profile-templates',
        'uri': TEMPLATE,
        'name': 'bare metal',
        'serverHardwareTypeUri': _HARDWARE_TYPE,
        'enclosureGroupUri': _GROUP,
        'macType': 'Physical',
        'boot': {'manageBoot': True},
    }
