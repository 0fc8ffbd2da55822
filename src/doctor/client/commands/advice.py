"""What went wrong in a call, with the step to take next. No I/O."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from keystoneauth1 import exceptions

from doctor.client import API_TYPE, MONITOR_TYPE
from doctor.client.errors import ClientError, NoAnswerError

_DOORS = {
    'doctor-api': (API_TYPE, '--api-url'),
    'doctor-monitor': (MONITOR_TYPE, '--monitor-url'),
}
# Where to look, by the first word of the command.
_LISTS = {
    'agent': 'doctor agent list',
    'alarm': 'openstack alarm list',
    'block': 'doctor block list --all',
    'delivery': 'doctor delivery list',
    'domain': 'doctor domain list',
    'fault': 'doctor fault list',
    'generation': 'doctor host domains HOST',
    'host': 'doctor host list',
    'maintenance': 'doctor maintenance list',
    'node': 'doctor node list',
    'port': 'openstack port list',
    'silence': 'doctor silence list',
}
# A refusal may be about another thing than its command is.
_THINGS = {
    'host': r'no (compute )?host\b(?! down)',
    'domain': r'no domain|^domain: there is none',
    'fault': r'no fault',
    'alarm': r'no alarm',
    'generation': r'generation \d+ is stale',
}
_NO_ROUTE = 'no such route; see /openapi.json'


class Attempt(NamedTuple):
    command: str  # as "fault list"
    options: Mapping[str, str]  # by the field of the API that each fills
    cloud: str | None


def credentials_of(cloud: str | None) -> str:
    return (
        f'the cloud {cloud} in clouds.yaml' if cloud else 'the OS_* variables'
    )


def explain(error: ClientError, attempt: Attempt) -> str:
    if isinstance(error, NoAnswerError):
        return f'{error}; {_after_no_answer(error, attempt)}'
    if error.status is None:  # the command's own, which has its step
        return str(error)
    detail = re.sub(
        r'(^|; )(\w+)[\w.]*: ',
        lambda m: f'{m[1]}{attempt.options.get(m[2], m[2])}: ',
        str(error),
    )
    step = _after_a_refusal(error.status, str(error), attempt.command)
    return f'{detail.rstrip(".")}; {step}'


def _after_no_answer(error: NoAnswerError, attempt: Attempt) -> str:
    cause, credentials = error.__cause__, credentials_of(attempt.cloud)
    if re.search(r'\[SSL|_ssl\.c', str(error)):
        return (
            'name the authority of its certificate in OS_CACERT, or as '
            'cacert in clouds.yaml; or use http://, if it has no TLS'
        )
    if error.party == 'Keystone':
        if isinstance(cause, exceptions.Unauthorized | exceptions.BadRequest):
            what = 'the user, the password, the project and their domains'
            return f'check {what} in {credentials}'
        return f'see that it runs, and check {credentials}'
    service_type, option = _DOORS[error.party]
    if isinstance(cause, exceptions.EmptyCatalog):
        return f'name a project in {credentials}'
    if isinstance(cause, exceptions.CatalogException):
        return (
            f'register an endpoint of type {service_type}, check the region '
            f'and the interface, or give {option}'
        )
    if isinstance(cause, exceptions.ConnectTimeout):
        return 'see its log, and whether it did the work all the same'
    return (
        f'see that {error.party} runs, and check its endpoint in the catalog '
        f'or in {option}'
    )


def _after_a_refusal(status: int, detail: str, command: str) -> str:
    if status == 401:
        return 'check the token, and [keystone_authtoken] in doctor.conf'
    if status == 403:
        return 'log in as a user who may, such as an administrator'
    if status == 429:
        return 'wait a minute'
    if status >= 500:
        return "if it lasts, run `doctor check` and read the service's log"
    if status == 405 or detail == _NO_ROUTE:
        return (
            "check the endpoint, and that Doctor is of this command's release"
        )
    thing = next((k for k, v in _THINGS.items() if re.search(v, detail)), '')
    if not thing and status in (404, 409):
        thing = command.split()[0]
    return f'see `{_LISTS.get(thing, f"doctor {command} --help")}`'
