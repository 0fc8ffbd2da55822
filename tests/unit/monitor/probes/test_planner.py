"""From what an operator writes to the addresses that would be probed."""

import pytest

from doctor.core.config import ConfigError
from doctor.drivers import addresses
from doctor.inventory.model import Host
from doctor.monitor.probes import networks, planner
from doctor.monitor.probes.plan import Target
from doctor.monitor.probes.planner import Planner

HOSTS = [
    Host('compute1.example.org', ('127.0.3.1', 'hv1')),
    Host('compute2.example.org', ('::1',)),
]


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """So that no query leaves this machine."""
    zone = {}

    def resolve_all(names):
        return {name: zone.get(name, []) for name in names}

    monkeypatch.setattr(addresses, 'resolve_all', resolve_all)
    return zone


def planner_for(*rows, **choice):
    return Planner(networks.parse(rows), **choice)


def found(plan):
    return {
        host.partition('.')[0]: sorted({t.address for t in paths['net']})
        for host, paths in plan.hosts.items()
    }


@pytest.mark.parametrize(
    ('row', 'first', 'second'),
    [
        ('net icmp nova', ['127.0.3.1'], ['::1']),
        ('NET: ICMP, Nova  # a comment', ['127.0.3.1'], ['::1']),
        ('net icmp nova 127.9.{octet3}.{octet4}', ['127.9.3.1'], ['::1']),
        ('net icmp nova Compute2 = 127.0.0.7', ['127.0.3.1'], ['127.0.0.7']),
        ('net icmp nova\nnet hv1=::FFFF:127.0.0.7', ['127.0.0.7'], ['::1']),
        (
            'net icmp\ncompute1=[0::1];compute1=127.0.0.5\n\ncompute2=::1,',
            ['127.0.0.5', '::1'],
            ['::1'],
        ),
    ],
)
def test_addresses_come_from_nova_templates_and_pairs(row, first, second):
    plan = planner_for(row).plan(HOSTS)
    assert found(plan) == {'compute1': first, 'compute2': second}


def test_each_method_is_tried_on_hosts_and_references():
    probed = networks.parse(['net icmp TCP:22 nova'], ['Net 127.0.0.9'])
    assert set(Planner(probed).plan(HOSTS[:1]).targets) == {
        Target(address, port)
        for address in ('127.0.3.1', '127.0.0.9')
        for port in (networks.ICMP, 22)
    }


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-8-sig', 'utf-16'])
@pytest.mark.parametrize(
    'text',
    [
        'compute1 127.0.0.5\ncompute2 ::1',
        '# café\r\n\r\nCOMPUTE1;127.0.0.5\r\n ; \r\n"compute2","0::1"\r\n',
        'host,address\rcompute1: 127.0.0.5\rcompute2.example.org. = [::1]',
        '127.0.0.5\tcompute1.example.org compute1\n::1 compute2\n'
        'ff02::1 ip6-allnodes\n',
    ],
)
def test_files_are_read_as_people_write_them(tmp_path, text, encoding):
    (file := tmp_path / 'Hosts').write_bytes(text.encode(encoding))
    plan = planner_for(f'net icmp {file}').plan(HOSTS)
    assert found(plan) == {'compute1': ['127.0.0.5'], 'compute2': ['::1']}


def test_a_file_is_followed_but_not_while_it_is_broken(tmp_path, caplog):
    (file := tmp_path / 'hosts').write_text('compute1 127.0.0.5')
    following = planner_for(f'net icmp {file}')
    first = following.plan(HOSTS)

    file.write_text('\ncompute1 127.0.0.')
    assert following.plan(HOSTS) is following.plan(HOSTS) is first
    assert caplog.text.count(f'{file}: line 2') == 1
    file.unlink()
    assert following.plan(HOSTS) is first
    file.write_text('compute1 127.0.0.6')
    assert found(following.plan(HOSTS)) == {'compute1': ['127.0.0.6']}


def test_names_are_followed_and_outlast_the_dns(dns, monkeypatch, caplog):
    monkeypatch.setattr(planner, '_RESOLVE_EVERY', 0)
    following = planner_for('net icmp {short}.san compute9=::1')
    for address in '127.0.0.5', '127.0.0.6':
        dns['compute1.san'] = [address]
        assert found(following.plan(HOSTS)) == {'compute1': [address]}
    dns.clear()
    assert found(following.plan(HOSTS)) == {'compute1': ['127.0.0.6']}
    assert caplog.text.count('want of an address: compute2.example.org') == 1
    assert caplog.text.count('not one host of Nova: compute9') == 1


@pytest.mark.parametrize(
    'choice',
    [{'hosts': 'other, Compute1'}, {'skip_hosts': '*2.example.org'}],
)
def test_patterns_choose_the_hosts(choice):
    hosts, skip = choice.get('hosts', '*'), choice.get('skip_hosts', '')
    plan = planner_for('net icmp nova', hosts=hosts, skip=skip).plan(HOSTS)
    assert list(found(plan)) == ['compute1']


@pytest.mark.parametrize(
    ('row', 'problem'),
    [
        ('icmp nova', "expected a network's name"),
        ('net nova', 'needs a method'),
        ('net icmp', 'needs addresses'),
        ('net udp nova', "'udp' is none of"),
        ('net icmp 127.0.0.1', 'is none of'),
        ('net tcp nova', 'tcp needs a port'),
        ('net tcp:65536 nova', 'tcp needs a port'),
        ('net icmp {name}.san', 'a template may hold'),
        ('net icmp 127.{octet4}', 'neither an address nor a name'),
        ('net icmp {host}.a {host}.b', 'two templates'),
        ('net icmp compute1=', 'expected a host and its address'),
        ('net icmp compute1=127.0.0.256', 'neither an address nor a name'),
        ('net icmp compute1=127.0.0.010', 'neither an address nor a name'),
        ('net icmp compute1=0.0.0.0', 'not the address of one machine'),
        ('net icmp compute1=fe80::1', 'link-local'),
        ('net icmp /no/such/file', 'No such file'),
        ('net icmp /dev/null', 'lists no host'),
    ],
)
def test_a_bad_network_is_explained(row, problem):
    with pytest.raises(ConfigError, match=rf'\[probes\] network: .*{problem}'):
        planner_for(row)


@pytest.mark.parametrize(
    ('references', 'decisive', 'problem'),
    [
        (['127.0.0.1'], '', 'reference: no network is called'),
        (['net'], '', 'reference: expected addresses'),
        (['net 127.1'], '', 'reference: .* neither'),
        ([], 'net, nett', "decisive_networks: .*'nett'; there are: net"),
    ],
)
def test_other_bad_options_are_named(references, decisive, problem):
    with pytest.raises(ConfigError, match=problem):
        networks.parse(['net icmp nova'], references, decisive)


def test_hosts_that_would_answer_for_each_other_are_logged(caplog):
    hosts = [Host(f'c{n}', (f'127.0.{n}.{n // 3}',)) for n in (1, 2, 3)]
    planner_for('net icmp tcp:9 127.9.0.{octet4}').plan(hosts)
    (warning,) = [r for r in caplog.records if r.levelname == 'WARNING']
    assert 'share an address on net' in warning.message
    assert warning.message.endswith(': c1, c2')
