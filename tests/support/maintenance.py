"""A maintenance session, as its administrator and the projects meet it."""

from tests.support.receiver import as_they_happened
from tests.support.waiting import wait_until

HOSTS = ['compute1', 'compute2', 'compute3']


class Run:
    """Unless told otherwise, it does not wait for replies."""

    def __init__(self, world, *hosts, **terms):
        self.world, self.operator = world, world.operator
        terms = {'reply_timeout': 0} | terms
        self.id = self.operator.create_maintenance(hosts, **terms)[
            'session_id'
        ]

    def session(self):
        return self.operator.maintenance(self.id)

    def hosts(self):
        return {h['host']: h for h in self.operator.maintenance_hosts(self.id)}

    def states(self):
        return [host['state'] for host in self.hosts().values()]

    def timeline(self):
        return self.operator.maintenance_timeline(self.id)

    def wait_for(self, host, state, reason=''):
        def reached():
            found = self.hosts()[host]
            why = f'{found["reason"]} {found["problem"]}'
            return found['state'] == state and reason in why and found

        return self._wait(reached, f'{host} to be {state}: {reason}')

    def wait_for_session(self, state):
        def reached():
            session = self.session()
            return session['state'] == f'MAINTENANCE_{state}' and session

        return self._wait(reached, f'the session to be {state}')

    def wait_for_turns(self, host):
        """Let the service take some turns, in a session for another host."""
        other = Run(self.world, host, type='reboot', reply_timeout=3600)
        other.wait_for(host, 'asking')
        other.cancel()

    def finish(self, host):
        self.wait_for(host, 'in_maintenance')
        self.operator.maintenance_done(self.id, [host])
        return self.wait_for(host, 'done')

    def cancel(self, **how):
        self.operator.cancel_maintenance(self.id, **how)
        return self.wait_for_session('CANCELLED')

    def agree(self, project, **choice):
        client = self.world.client(project)
        return client.agree_to_maintenance(self.id, **choice)

    def _wait(self, check, what):
        try:
            return wait_until(check, what, timeout=60)
        except AssertionError:
            print(*self.timeline(), sep='\n')
            raise


def hear(world, project, event_type='maintenance.scheduled'):
    """Returns a function for the traits of all that has been heard."""
    path = world.listen(project, event_type, ok_actions=[])

    def heard():
        world.wait_for_messages()
        wait_until(
            lambda: (
                not world.operator.deliveries(
                    state='pending', all_projects=True
                )
            )
        )
        return [w.traits for w in as_they_happened(world.receiver.at(path))]

    return heard


def states_of(heard):
    return [traits['state'] for traits in heard()]


def service_writes(world):
    return [c.body for c in world.writes() if 'os-services' in c.path]
