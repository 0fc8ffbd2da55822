"""What happens to the cloud meanwhile, and the record of what was promised."""

import collections
import itertools
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from doctor.monitor.reports import Fences
from tests.chaos.cluster import PATIENCE, SIDES, Doors
from tests.support.recovery import HURRIED
from tests.support.simulated_bmcs import start_with_bmcs
from tests.support.waiting import wait_until
from tests.support.world import event

MORTAL = [f'compute{n}' for n in range(1, 5)]
FLAKY = [f'compute{n}' for n in range(5, 25)]
SERVERS_PER_HOST = 2
PROJECTS = ('tenant-a', 'tenant-b')
OPERATORS_REASON = 'kept for false alarms'
REPORTS_PER_FAILURE = 4  # two monitors say "down", and later "up"


@dataclass
class Failure:
    host: str
    servers: list
    evacuees: list = field(default_factory=list)
    mistaken: list = field(default_factory=list)  # told, but not there
    acknowledged_at: float = None
    told_at: float = None
    evacuated_at: float = None


class Stories:
    def __init__(self, world, reports, rate, seed):
        self.failures, self.acknowledged, self.objects = [], [], []
        self.news = []  # the `down`s that cannot have been said before
        self.nova_actions = collections.Counter()
        self.doors = Doors(world.doctor)
        self.heard = collections.defaultdict(dict)  # first arrivals, by id
        self._world = world
        self._seed = seed
        self._left = reports // REPORTS_PER_FAILURE
        self._interval = REPORTS_PER_FAILURE / rate
        self._next_turn = 0
        self._lock = threading.Lock()
        self._over = threading.Event()

    def set_up(self):
        world = self._world
        second = world.doctor.add_monitor('second', Fences.NEVER)
        self._tokens = world.token, second
        self._admin = world.login('admin')
        for host in FLAKY:
            world.cloud.update_service(
                host, disabled=True, disabled_reason=OPERATORS_REASON
            )
        world.doctor.configure(
            fencing=HURRIED,
            actions={'max_hosts_down': 1000, 'max_share_down': 1},
            inspector={'poll_interval': 1, 'quarantine_after': 0},
            maintenance={'poll_interval': 2},
            # Without it, a call that is lost with its caller takes a minute.
            service_credentials={'timeout': 10},
            evacuation={
                'enabled': True,
                'projects': world.sim.project_id('tenant-a'),
            },
        )
        world.receiver.answer = self._hear
        world.sim.intercept_nova(self._count_action)
        start_with_bmcs(world, *MORTAL)
        for project in PROJECTS:
            world.subscribe(project, path='/failed')
        world.listen('admin', 'provisioning.complete', ok_actions=[])

    def play(self, may_end):
        """Until the reports are used up and it may end, or one gets stuck."""
        self._may_end = may_end
        stories = [(self._flap, host) for host in FLAKY]
        stories += [(self._die, itertools.cycle(MORTAL)), (self._wire, None)]
        with ThreadPoolExecutor(len(stories)) as pool:
            list(pool.map(self._repeat, itertools.count(), stories))

    def wait_for_owed(self):
        """Until all that is acknowledged by now is told and evacuated."""
        owed = [each for each in self.failures if each.acknowledged_at]
        _wait(
            lambda: all(
                each.evacuated_at if each.host in MORTAL else each.told_at
                for each in owed
            ),
            'the others to take over',
        )

    def _repeat(self, number, story):
        tell, subject = story
        dice = random.Random(f'{self._seed}.{number}')
        try:
            while not self._over.is_set():
                tell(dice, subject)
        finally:
            self._over.set()

    def _flap(self, dice, host):
        """The host lives, so its owners are told and nothing is done."""
        if self._take_turn(paced=True):
            failure = self._fail(dice, host)
            self._both_say(dice, host, 'up')
            self._await_end(failure)

    def _die(self, dice, hosts):
        if not self._take_turn(paced=False):
            return
        cloud, host = self._world.cloud, next(hosts)
        cloud.hang(host)
        self._world.wait_for_next_second()
        failure = self._fail(dice, host, self._world.ids(host, 'tenant-a'))
        others = set(failure.servers) - set(failure.evacuees)
        _wait(
            lambda: (
                cloud.service(host).forced_down
                and {*self._world.ids(host)} == others
                and self._world.states(host) == {'error'}
            ),
            f'{host} to be fenced and emptied',
        )
        failure.evacuated_at = time.monotonic()
        _wait(
            lambda: 'waits for the host' in self._fault(host)['reason'], host
        )
        cloud.set_power(host, on=True)
        self._both_say(dice, host, 'up')
        self._await_end(failure)
        _wait(lambda: self._fault(host)['state'] == 'cleared', host)
        fault = self._api(1, 'GET', f'/v1/faults/{self._fault(host)["id"]}')
        listed = {server['server_id'] for server in fault['servers']}
        failure.mistaken = sorted(listed - set(failure.servers))

    def _wire(self, dice, _):
        """Two agents finish at once, each at another replica."""
        self.objects.append(id := str(uuid.uuid4()))
        blocks = [
            {'object_type': 'volume', 'object_id': id, 'entity': entity}
            | {'generation': 1}
            for entity in ('zoning', 'masking')
        ]

        def send(action, side, *some):
            path = f'/v1/provisioning/blocks/{action}'
            self._api(side, 'POST', path, json={'blocks': some})

        send('add', dice.choice(SIDES), *blocks)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(send, ['complete'] * 2, SIDES, blocks))
        self._over.wait(1)

    def _take_turn(self, paced):
        with self._lock:
            if self._left <= 0 and self._may_end():
                self._over.set()
                return False
            self._left -= 1
            turn = max(self._next_turn, time.monotonic())
            self._next_turn = turn + self._interval
        if paced:
            time.sleep(max(0, turn - time.monotonic()))
        return True

    def _fail(self, dice, host, evacuees=()):
        failure = Failure(host, self._world.ids(host), list(evacuees))
        self.failures.append(failure)
        failure.acknowledged_at = self._both_say(dice, host, 'down')
        failure.told_at = self._await_webhooks(failure, '/failed')
        return failure

    def _await_end(self, failure):
        self._await_webhooks(failure, '/failed/ok')

    def _await_webhooks(self, failure, path):
        """Returns when the last of them came."""
        due = {
            id: sum(id in f.servers + f.mistaken for f in self.failures)
            for id in failure.servers
        }
        _wait(
            lambda: all(len(self.heard[path, id]) >= due[id] for id in due),
            f'{path} for {failure}',
        )
        return max(max(self.heard[path, id].values()) for id in due)

    def _both_say(self, dice, host, status):
        """At once, to any replica. Returns when the first was acknowledged."""

        def say(token, side):
            body = event(host, status)
            retries = self.doors.retries
            reply = self.doors.call(
                'monitor', side, token, 'POST', '/v1/events', json=body
            )
            self.acknowledged.append(id := reply['reports'][0]['id'])
            if status == 'down' and self.doors.retries == retries:
                self.news.append(id)
            return time.monotonic()

        with ThreadPoolExecutor(2) as pool:
            return min(pool.map(say, self._tokens, dice.choices(SIDES, k=2)))

    def _fault(self, host):
        query = {'host': host, 'limit': 1}
        return self._api(1, 'GET', '/v1/faults', params=query)['faults'][0]

    def _api(self, side, *call, **arguments):
        token = self._admin.get_token()
        return self.doors.call('api', side, token, *call, **arguments)

    def _hear(self, webhook):
        key = webhook.path, webhook.traits['resource_id']
        with self._lock:
            self.heard[key] = {webhook.id: webhook.arrived_at} | self.heard[
                key
            ]
        return 200

    def _count_action(self, method, path, body, proceed):
        if path.endswith('/action'):
            with self._lock:
                self.nova_actions[next(iter(body)), path.split('/')[2]] += 1
        return proceed()


def _wait(check, what):
    wait_until(check, what, PATIENCE, pause=0.1)
