"""One user's calls to the routes that Doctor has from Aodh."""

import json

# Nothing fails in the tests that use it, so it is never called.
URL = 'http://receiver.invalid'


def body(name='web', **fields):
    return {'name': name, 'type': 'event', 'event_rule': {}} | fields


def rule(*terms, **fields):
    """The `event_rule` of a body. A term is a dict, or a trait and a value."""
    query = [
        term
        if isinstance(term, dict)
        else {'field': f'traits.{term[0]}', 'value': term[1]}
        for term in terms
    ]
    return {'event_rule': {'query': query, **fields}}


def where(*terms, **more):
    """A list's query string. A term is "field=value" or "field op value"."""
    pairs = []
    for term in terms:
        parts = term.replace('=', ' eq ', 1).split(' ', 2)
        pairs += zip(('q.field', 'q.op', 'q.value'), parts, strict=True)
    return [*pairs, *more.items()]


def path_of(alarm, rest=''):
    return f'/alarms/{alarm["alarm_id"]}{rest}'


def names(alarms):
    return [alarm['name'] for alarm in alarms]


class User:
    def __init__(self, world, account):
        self._world, self._account = world, account
        self.id = world.login(account).get_user_id()
        self.project_id = world.login(account).get_project_id()

    def send(self, method, path, json=None, params=None):
        return self._world.call(
            self._account, method, f'/v2{path}', json=json, params=params
        )

    def __call__(self, *request, **arguments):
        response = self.send(*request, **arguments)
        assert response.ok, response.text
        return response.json() if response.content else None

    def status(self, *request, **arguments):
        return self.send(*request, **arguments).status_code

    def refusal(self, *request, **arguments):
        """As "400 the message", once Aodh's format is checked."""
        response = self.send(*request, **arguments)
        assert not response.ok, (request, arguments)
        error = response.json()['error_message']
        message = error.pop('faultstring')
        assert error == {'faultcode': 'Client', 'debuginfo': None}, message
        return f'{response.status_code} {message}'

    def create(self, name='web', **fields):
        return self('POST', '/alarms', body(name, **fields))

    def refusal_of(self, **fields):
        return self.refusal('POST', '/alarms', body(**fields))

    def update(self, alarm, **fields):
        return self('PUT', path_of(alarm), alarm | fields)

    def list(self, *terms, **more):
        return self('GET', '/alarms', params=where(*terms, **more))

    def history(self, alarm, *terms, **more):
        path = path_of(alarm, '/history')
        return self('GET', path, params=where(*terms, **more))

    def search(self, filter=None, path='/query/alarms', **more):
        return self('POST', path, {'filter': json.dumps(filter), **more})

    def search_history(self, filter=None, **more):
        return self.search(filter, '/query/alarms/history', **more)


def users(world, *accounts):
    """Starts the API alone, which is all that these routes need."""
    if 'api' not in world.doctor.running:
        world.doctor.start('api')
    return [User(world, account) for account in accounts]
