"""The stored members, whatever the order in which news of them arrives."""

import pytest
from werkzeug import Response

from doctor.core.http.errors import ConflictError, NotFoundError
from doctor.drivers.errors import NoAnswerError
from doctor.drivers.placement import Placement
from doctor.inspector.domains import lifecycle
from doctor.inspector.domains.membership import Membership
from doctor.inspector.domains.refresh import refresh_all
from doctor.inventory import domains
from doctor.inventory.model import Host
from doctor.inventory.store import save_hosts
from doctor.simulator import Simulator
from tests.contract.clouds import connect
from tests.support.domains import at_once, new_id

HOSTS = [Host(f'compute{n}', (f'compute{n}.example.org',)) for n in (1, 2)]
ATTEMPTS = 3

on_one_database = pytest.mark.parametrize(
    'database_url', ['sqlite'], indirect=True
)


class Rack:
    def __init__(self, db, sim):
        self.db, self.sim = db, sim
        self.placement = connect(Placement, sim.credentials('doctor'))
        self.membership = Membership(db, self.placement, ATTEMPTS)
        self.know(HOSTS)
        self.domain = lifecycle.create_empty(db, 'rack1', 'rack')
        self.node = self.membership.node_of(HOSTS[0])

    def know(self, hosts):
        self.db.write(lambda tx: save_hosts(tx, hosts))

    def add(self):
        self.membership.add(self.node, self.domain)

    def remove(self):
        self.membership.remove(self.node, self.domain)

    def add_unseen(self, host):
        self.sim.cloud.set_aggregates(host, [self.domain.id], None)

    def refresh(self):
        refresh_all(self.db, self.placement)

    def hosts(self):
        with self.db.read() as connection:
            return domains.hosts_of(connection, 'rack1')

    def while_the_answer_travels(self, slow_method, act):
        def hook(method, path, body, proceed):
            answer = proceed()
            if method == slow_method:
                self.sim.intercept_placement(None)
                act()
            return answer

        self.sim.intercept_placement(hook)


@pytest.fixture
def rack(db):
    with Simulator(hosts=2, servers_per_host=0) as sim:
        yield Rack(db, sim)


def test_a_slow_refresh_undoes_no_newer_write(rack):
    rack.add_unseen('compute2')
    rack.while_the_answer_travels('GET', rack.add)
    rack.refresh()
    assert rack.hosts() == ['compute1', 'compute2']

    rack.while_the_answer_travels('GET', rack.remove)
    rack.refresh()
    assert rack.hosts() == ['compute2']


def test_a_slow_write_undoes_no_newer_one(rack):
    rack.while_the_answer_travels('PUT', rack.remove)

    rack.add()

    assert rack.sim.cloud.service('compute1').provider.aggregates == ()
    assert rack.hosts() == []


def test_of_those_who_want_one_name_one_gets_it(db):
    def create():
        try:
            return lifecycle.create_empty(db, 'Rack1', 'rack').name
        except ConflictError:
            return ''

    assert sorted(at_once([create] * 4)) == ['', '', '', 'Rack1']


@on_one_database
def test_one_refresh_moves_a_host_between_domains(rack):
    other = lifecycle.create_empty(rack.db, 'rack0', 'rack')
    rack.membership.add(rack.node, other)
    rack.add_unseen('compute1')

    rack.refresh()

    with rack.db.read() as connection:
        assert domains.hosts_of(connection, 'rack0') == []
    assert rack.hosts() == ['compute1']


@on_one_database
def test_the_copy_outlives_placement(rack):
    rack.add()
    rack.sim.stop()

    with pytest.raises(NoAnswerError):
        rack.refresh()

    assert rack.hosts() == ['compute1']


@on_one_database
def test_a_host_stays_while_its_cell_is_down_and_not_once_deleted(rack):
    rack.add()

    rack.know([Host('compute1')])
    rack.refresh()
    assert rack.hosts() == ['compute1']

    rack.know([])
    rack.refresh()
    assert rack.hosts() == []


@on_one_database
def test_a_provider_is_found_by_the_hypervisor_alone(rack):
    # Called like another host's hypervisor.
    namesake = Host('compute1.example.org', ('elsewhere', '127.0.0.9'))
    rack.know([*HOSTS, namesake])
    rack.add_unseen('compute1')

    rack.refresh()

    assert rack.hosts() == ['compute1']
    with pytest.raises(NotFoundError, match=r'none is called elsewhere$'):
        rack.membership.node_of(namesake)


@on_one_database
def test_a_deadlock_in_placement_is_one_more_lost_race(rack):
    detail = "(1213, 'Deadlock found when trying to get lock')"
    answers = [Response(f'{{"errors": [{{"detail": "{detail}"}}]}}', 500)]
    rack.sim.intercept_placement(
        lambda method, path, body, proceed: (
            answers.pop() if method == 'PUT' and answers else proceed()
        )
    )

    rack.add()

    assert (answers, rack.hosts()) == ([], ['compute1'])


@on_one_database
def test_a_writer_that_always_loses_gives_up(rack):
    foreign = []

    def overtake(method, path, body, proceed):
        if method == 'PUT':
            foreign.append(new_id())
            generation = body['resource_provider_generation']
            rack.sim.cloud.set_aggregates('compute1', foreign, generation)
        return proceed()

    rack.sim.intercept_placement(overtake)

    with pytest.raises(ConflictError, match=f'each of {ATTEMPTS} attempts'):
        rack.add()

    left = rack.sim.cloud.service('compute1').provider.aggregates
    assert (list(left), len(left)) == (foreign, ATTEMPTS)
    assert rack.hosts() == []
