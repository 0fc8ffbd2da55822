"""A day's work with the real aodhclient, for Aodh and for Doctor alike.

A step is a user, a command of `openstack`, and what Doctor must print: JSON,
or the status of an error. `$web` stands for the id of the alarm created as
"web", `$a` for tenant-a's project and `$user_a` for its user.
"""

import io
import json
import re
import shlex
import string
import subprocess
import types

from aodhclient import client, exceptions
from cliff.commandmanager import CommandManager
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

A, B, ADMIN = 'tenant-a', 'tenant-b', 'admin'
SERVER = '7e57ab1e-0000-4000-8000-00000000000a'
NOBODY = '7e57ab1e-0000-4000-8000-00000000000b'
# No event is about this server or of the type `never`, so nothing is sent.
URL = 'http://receiver.invalid'
CREATE = 'alarm create --type event --event-type never'
NAMES = 'alarm list -c name'
TYPES = 'alarm-history show $web -c type'

PLAIN = {
    'alarm_id': '$plain',
    'name': 'plain',
    'type': 'event',
    'description': 'Alarm when * event occurred.',
    'event_type': '*',
    'query': '',
    'enabled': True,
    'repeat_actions': False,
    'severity': 'low',
    'state': 'insufficient data',
    'state_reason': 'Not evaluated yet',
    'alarm_actions': [],
    'ok_actions': [],
    'insufficient_data_actions': [],
    'time_constraints': [],
    'project_id': '$a',
    'user_id': '$user_a',
    'timestamp': '$time',
    'state_timestamp': '$time',
    'evaluate_timestamp': '$time',
}
WEB = PLAIN | {
    'alarm_id': '$web',
    'name': 'web',
    'description': 'The shop',
    'event_type': 'compute.instance.update',
    'query': f'traits.instance_id = {SERVER} AND\ntraits.vcpus >= 2',
    'repeat_actions': True,
    'severity': 'critical',
    'alarm_actions': [f'{URL}/down'],
    'ok_actions': [f'{URL}/up'],
    'insufficient_data_actions': [f'{URL}/unsure'],
}
NIGHT = {
    'name': 'night',
    'start': '0 23 * * *',
    'duration': 3600,
    'timezone': 'Asia/Tokyo',
    'description': 'Time constraint at 0 23 * * * lasting for 3600 seconds',
}
BY_HAND = {'state': 'alarm', 'state_reason': 'Manually set via API'}


def names(*names):
    return [{'name': name} for name in names]


def entries(*types):
    return [{'type': type} for type in types]


# fmt: off
_CREATING = [
    (A, 'alarm list', []),
    (A, 'alarm create --type event --name plain', PLAIN),
    (A, 'openstack alarm create --type event --name web '
        '--description "The shop" --event-type compute.instance.update '
        f'--query "traits.instance_id=string::{SERVER};'
        'traits.vcpus>=integer::2" --severity critical --repeat-actions True '
        f'--alarm-action {URL}/down --alarm-action {URL}/down '
        f'--ok-action {URL}/up --insufficient-data-action {URL}/unsure', WEB),
    (A, f'{CREATE} --name db --severity moderate --state ok --enabled False '
        '--time-constraint "name=night;start=0 23 * * *;duration=3600;'
        'timezone=Asia/Tokyo" -c state -c enabled -c time_constraints',
        {'state': 'ok', 'enabled': False, 'time_constraints': [NIGHT]}),
    (B, f'{CREATE} --name théirs -c project_id', {'project_id': '$b'}),
    (A, 'alarm show $web', WEB),
    (A, 'openstack alarm show web', WEB),
    (A, 'alarm show --name plain', PLAIN),
    (B, 'alarm show théirs -c name', {'name': 'théirs'}),
    (A, f'alarm show {NOBODY}', 404),
    (A, 'alarm show nothing', 404),
]
_LISTING = [
    (A, 'alarm list --limit 1', [
        {'alarm_id': '$db', 'type': 'event', 'name': 'db', 'state': 'ok',
         'severity': 'moderate', 'enabled': False}]),
    (A, NAMES, names('db', 'web', 'plain')),
    (A, f'{NAMES} --filter name=web', names('web')),
    (A, f'{NAMES} --filter state=ok', names('db')),
    (A, f'{NAMES} --filter severity=critical', names('web')),
    (A, f'{NAMES} --filter enabled=false', names('db')),
    (A, f'{NAMES} --filter type=event --filter enabled=True',
        names('web', 'plain')),
    (A, f'{NAMES} --filter repeat_actions=true', names('web')),
    (A, f'{NAMES} --filter project_id=$a', names('db', 'web', 'plain')),
    (A, f'{NAMES} --filter state=OK', names('db')),
    (A, f'{NAMES} --filter name=WEB', []),
    (A, f'{NAMES} --filter alarm_id=$web', 400),
    (A, f'{NAMES} --filter colour=red', 400),
    (A, f'{NAMES} --sort name', names('db', 'plain', 'web')),
    (A, f'{NAMES} --sort severity:desc', names('web', 'db', 'plain')),
    (A, f'{NAMES} --sort enabled:desc --sort name:desc',
        names('web', 'plain', 'db')),
    (A, f'{NAMES} --sort colour', 400),
    (A, f'{NAMES} --sort name:up', 400),
    (A, f'{NAMES} --limit 2', names('db', 'web')),
    (A, f'{NAMES} --limit 2 --marker $web', names('plain')),
    (A, f'{NAMES} --sort name:asc --marker $db', names('plain', 'web')),
    (A, f'{NAMES} --sort severity:asc --marker $plain', names('db', 'web')),
    (A, f'{NAMES} --limit -1', 400),
    (A, f'{NAMES} --marker {NOBODY}', 400),
    (A, f'{NAMES} --query name=web', names('web')),
    (A, f'{NAMES} --query "alarm_id=\'$db\'"', names('db')),
    (A, f'{NAMES} --query "name=db or severity=critical"', names('db', 'web')),
    (A, f'{NAMES} --query "enabled=true and not name=web"', names('plain')),
    (A, f'{NAMES} --query "timestamp<\'2000-01-01T00:00:00\'"', []),
    (A, f'{NAMES} --query severity>low', names('db', 'web')),
    (A, f'{NAMES} --query colour=red', 400),
]
_CHANGING = [
    (A, 'alarm update $web --severity low', WEB | {'severity': 'low'}),
    (A, 'alarm update web --name shop --alarm-action "" -c name -c ok_actions '
        '-c alarm_actions',
        {'name': 'shop', 'alarm_actions': [], 'ok_actions': [f'{URL}/up']}),
    (A, 'alarm state get $web', {'state': 'insufficient data'}),
    (A, 'alarm state set shop --state alarm', {'state': 'alarm'}),
    (A, 'alarm state get --name shop', {'state': 'alarm'}),
    (A, 'alarm show shop -c state -c state_reason', BY_HAND),
    (A, 'alarm state set $db --state alarm', {'state': 'alarm'}),
    (A, 'alarm update db --type event --query traits.state!=active -c query '
        '-c event_type -c state',
        {'query': 'traits.state != active', 'event_type': 'never',
         'state': 'alarm'}),
    (A, 'alarm update db --query traits.state=error -c query',
        {'query': 'traits.state = error'}),
    (A, 'alarm update db --state ok -c state -c state_reason',
        BY_HAND | {'state': 'ok'}),
    (A, f'alarm update {NOBODY} --severity low', 404),
    (A, f'alarm state get {NOBODY}', 404),
]
_HISTORY = [
    (A, TYPES,
        entries('state transition', 'rule change', 'rule change', 'creation')),
    (A, 'alarm-history show $web --limit 1', [
        {'timestamp': '$time', 'type': 'state transition', 'detail': BY_HAND,
         'event_id': '$entry'}]),
    (A, 'alarm-history show $web --marker $entry --limit 2 -c detail', [
        {'detail': {'name': 'shop', 'alarm_actions': []}},
        {'detail': {'severity': 'low'}}]),
    (A, f'{TYPES} --sort timestamp:asc --limit 2',
        entries('creation', 'rule change')),
    (A, 'alarm-history show $plain -c detail', [{'detail': {
        key: value for key, value in PLAIN.items()
        if key not in ('event_type', 'query', 'evaluate_timestamp')
    } | {'rule': {'event_type': '*', 'query': []}}}]),
    (B, 'alarm-history search -c alarm_id -c type',
        [{'alarm_id': '$theirs', 'type': 'creation'}]),
    (A, 'alarm-history search -c alarm_id --query "type=\'state transition\'"',
        [{'alarm_id': '$db'}, {'alarm_id': '$web'}]),
    (A, f'alarm-history show {NOBODY}', 404),
]
_OTHER_PROJECTS = [
    (B, NAMES, names('théirs')),
    (B, 'alarm show $web', 404),
    (B, 'alarm show shop', 404),
    (B, 'alarm update $web --enabled False', 404),
    (B, 'alarm state set $web --state ok', 404),
    (B, 'alarm delete $web', 404),
    (B, 'alarm-history show $web', 404),
    (B, f'{NAMES} --filter all_projects=true', 403),
    (B, f'{NAMES} --filter project_id=$a', 401),
    (B, f'{NAMES} --query "project_id=\'$a\'"', 401),
    (B, f'{CREATE} --name gift --project-id $a', 401),
    (B, f'{CREATE} --name gift --user-id $user_a', 401),
    (ADMIN, NAMES, []),
    (ADMIN, f'{NAMES} --filter all_projects=true --sort name',
        names('db', 'plain', 'shop', 'théirs')),
    (ADMIN, f'{NAMES} --filter project_id=$b', names('théirs')),
    (ADMIN, 'alarm show shop -c project_id', {'project_id': '$a'}),
    (ADMIN, 'alarm update $theirs --enabled False -c project_id -c user_id',
        {'project_id': '$b', 'user_id': '$user_b'}),
    (ADMIN, f'{CREATE} --name gift --project-id $b --user-id $user_b '
        '--alarm-action log:// -c project_id', {'project_id': '$b'}),
    (B, f'{NAMES} --sort name', names('gift', 'théirs')),
]
_QUOTAS = [
    (B, 'alarm quota show -c alarms', {'alarms': 10000}),
    (B, 'alarm quota set $b --alarm 9', 403),
    (ADMIN, 'alarm quota set $b --alarm 2', {'alarms': 2}),
    (ADMIN, 'alarm quota show --project $b', {'alarms': 2}),
    (B, 'alarm quota show --project $b', {'alarms': 2}),
    (A, 'alarm quota show --project $b', 403),
    (B, f'{CREATE} --name third', 403),
    (ADMIN, 'alarm quota set $b --alarm -1', {'alarms': -1}),
    (B, f'{CREATE} --name fourth -c name', {'name': 'fourth'}),
]
_DELETING = [
    (B, 'alarm update théirs --name gift -c name', {'name': 'gift'}),
    (B, 'alarm delete gift', 'NoUniqueMatch'),
    (A, 'alarm delete $plain', None),
    (A, 'openstack alarm delete shop', None),
    (A, 'alarm delete $web', 404),
    (A, 'alarm-history show $web', 404),
    (A, f'{NAMES} --sort timestamp', names('db')),
]
_ODD = f'{CREATE} -c name --name odd'
_REFUSALS = [
    (A, f'{_ODD} --alarm-action ftp://receiver.invalid', 400),
    (A, f'{_ODD} --alarm-action log://', 401),
    (A, f'{_ODD} --query traits.vcpus=integer::many', 400),
    (A, f'{_ODD} --query traits.launched_at>datetime::2027-01-01', 400),
    (A, f'{_ODD} --time-constraint "name=n;start=never;duration=1"', 400),
    (A, f'{_ODD} --query state=error', 400),
    (A, f'{_ODD} --query traits.host=compute1', 400),
    (A, f'{_ODD} --query "traits.instance_id=x;traits.resource_id=y"', 400),
    (A, f'{_ODD} --alarm-action trust+{URL}', 400),
    (A, _ODD + ''.join(f' --ok-action {URL}/{n}' for n in range(11)), 400),
    (A, 'alarm create -c name --name odd --type prometheus --query up '
        '--threshold 1 --enabled False', 400),
]
_CAPABILITIES = [
    (A, 'alarming capabilities list', {
        'alarm_storage': {'storage:production_ready': True},
        'api': {'alarms:query:simple': True, 'alarms:query:complex': True,
                'alarms:history:query:simple': True,
                'alarms:history:query:complex': True}}),
]
# fmt: on
_STEPS = [
    *_CAPABILITIES,
    *_CREATING,
    *_LISTING,
    *_CHANGING,
    *_HISTORY,
    *_OTHER_PROJECTS,
    *_QUOTAS,
    *_DELETING,
    *_REFUSALS,
]
EXPECTED = {(user, line): printed for user, line, printed in _STEPS}
assert len(EXPECTED) == len(_STEPS), 'no two steps may be the same'

_TIME = re.compile(r'\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?')


def connect(credentials, interface):
    session = Session(Password(**credentials), timeout=60)
    return client.Client('2', session, interface=interface)


def run(credentials, interface='public', program=None):
    """What each step printed. The projects must have no alarms, and get none.

    Steps that begin with `openstack` start `program`, if there is one: the
    path of `openstack` or `aodh`. The rest call the same commands in this
    process, which is much quicker.
    """
    users = {
        name: _User(credentials(name), interface) for name in (A, B, ADMIN)
    }
    ids = {}
    for short, name in (('a', A), ('b', B)):
        ids[short] = users[name].aodh.api.get_project_id()
        ids[f'user_{short}'] = users[name].aodh.api.get_user_id()
    results = {}
    try:
        for name, line in EXPECTED:
            words = shlex.split(string.Template(line).substitute(ids))
            command = words[1:] if words[0] == 'openstack' else words
            if 'delete' not in command:
                command = [*command, '-f', 'json']
            user = users[name]
            if program and words[0] == 'openstack':
                text = user.start(program, command)
            else:
                text = user.call(command)
            if 'create' in command:
                for alarm in user.aodh.alarm.list():
                    key = alarm['name'].replace('é', 'e')
                    ids.setdefault(key, alarm['alarm_id'])
            if entry := re.search(r'"event_id": "(.*?)"', text):
                ids['entry'] = entry[1]
            results[name, line] = _masked(text, ids)
    finally:
        for name in (A, B):
            for alarm in users[name].aodh.alarm.list():
                users[name].aodh.alarm.delete(alarm['alarm_id'])
        # The client has no call for this.
        users[ADMIN].aodh.api.delete(f'v2/quotas/{ids["b"]}')
    return results


class _User:
    def __init__(self, credentials, interface):
        self.aodh = connect(credentials, interface)
        self._commands = CommandManager('openstack.alarming.v2')
        self._environment = {
            f'OS_{key.upper()}': value
            for key, value in {**credentials, 'interface': interface}.items()
        }

    def start(self, program, command):
        return subprocess.check_output(
            [program, *command], env=self._environment, text=True
        )

    def call(self, command):
        kind, name, arguments = self._commands.find_command(command)
        app = types.SimpleNamespace(client=self.aodh, stdout=io.StringIO())
        action = kind(app, None)
        try:
            action.run(action.get_parser(name).parse_args(arguments))
        except exceptions.NoUniqueMatch:
            return '"NoUniqueMatch"'
        except exceptions.ClientException as error:
            return str(error.code or error.http_status)
        return app.stdout.getvalue()


def _masked(text, ids):
    for name, id in ids.items():
        text = text.replace(id, f'${name}')
    return json.loads(_TIME.sub('$time', text) or 'null', object_hook=_unpack)


def _unpack(fields):
    """These two are printed as JSON within a string."""
    for key in ('detail', 'time_constraints'):
        if isinstance(fields.get(key), str):
            fields[key] = json.loads(fields[key])
    return fields
