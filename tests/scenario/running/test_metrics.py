"""What Prometheus, and whoever reads the logs, learn of the services."""

import logging
import re
import subprocess
import uuid
from pathlib import Path

import requests
import yaml
from oslo_context.context import get_current
from prometheus_client.parser import text_string_to_metric_families

from doctor.core.http.status_port import PORTS
from tests.support import recovery, senders, servers
from tests.support.deployment import Processes
from tests.support.waiting import wait_until
from tests.support.world import event

CHECKOUT = Path(__file__).parents[3]
RULES = CHECKOUT / 'etc/prometheus/doctor.rules.yml'
# For each alert, series that raise it and series that do not, a minute apart.
CASES = {
    'ReplicaDown': {'up{job="doctor"}': ('0x20', '1x20')},
    'Stalled': {'doctor_stalled': ('1x20', '0x20')},
    'DatabaseDown': {'doctor_database_up': ('0x20', '1x20')},
    'MessagesNotTaken': {
        'doctor_oldest_unclaimed_message_seconds': ('0+60x20', '1x20')
    },
    'Slow': {
        'doctor_stage_seconds_count{stage="store"}': ('0x15 2x5',) * 2,
        'doctor_stage_seconds_bucket{stage="store",le="1.0"}': (
            '0x15 1x5',
            '0x15 2x5',
        ),
    },
    'DeliveryBacklog': {
        'doctor_deliveries{state="pending"}': ('2000x20', '0x18 2000 2000')
    },
    'MapStale': {
        'doctor_map_age_seconds': ('0+60x20', '100x20'),
        'doctor_map_snapshot_interval_seconds': ('300x20',) * 2,
    },
    'MapDrifts': {'doctor_map_drift_total': ('0+1x20', '50x20')},
    'HostsUnprotected': {
        'doctor_unprotected_hosts{why="bmc_problem"}': ('1x20', '0x20')
    },
    'ActionsHeld': {'doctor_actions_held{by="brake"}': ('1x20', '0x20')},
    'HostAwaitsFence': {
        'doctor_open_faults{scope="host",state="awaiting_fence"}': (
            '1x20',
            '0x18 1 1',
        )
    },
    'FaultHindered': {'doctor_hindered_faults': ('1x20', '0x20')},
    'EvacuationNeedsHelp': {
        'doctor_evacuations{stage="failed"}': ('1x20', '0x20')
    },
}


def scrape(url):
    text = requests.get(f'{url}/metrics', timeout=30).text
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_each_service_tells_its_part_of_a_failure(make_cluster):
    world = make_cluster(deployment=Processes)
    ports = {service: servers.free_port() for service in PORTS}
    urls = {name: f'http://127.0.0.1:{port}' for name, port in ports.items()}
    urls |= {'api': world.doctor.api, 'monitor': world.doctor.monitor}
    world.doctor.configure(
        metrics={f'{name}_port': port for name, port in ports.items()},
        inspector={'snapshot_interval': 0.5},
    )
    recovery.start_fencing(world, 'compute1')
    world.subscribe('tenant-a')
    world.cloud.notifying = False
    world.cloud.boot('tenant-b', 'compute2')
    world.cloud.notifying = True
    # Read before the failure, whose changes a snapshot may see first too.
    drift = 'doctor_map_drift_total', 'servers'
    assert wait_until(lambda: scrape(urls['inspector'])[drift]) == 1
    recovery.crash(world, 'compute1')
    fault = world.wait_until_marked('compute1')
    wanted = {
        'monitor': {('doctor_stage_seconds_count', 'store'): 2},
        'inspector': {
            ('doctor_stage_seconds_count', 'inspect'): 2,
            ('doctor_recovery_seconds_count', 'forced_down'): 1,
        },
        'notifier': {
            ('doctor_stage_seconds_count', 'deliver'): 2,
            ('doctor_delivery_attempts_total', 'delivered'): 2,
        },
        'api': {
            ('doctor_open_faults', 'host', 'fenced'): 1,
            ('doctor_hosts',): 3,
            ('doctor_unprotected_hosts', 'no_bmc'): 2,
            ('doctor_deliveries', 'pending'): 0,
        },
    }
    healthy = {('doctor_stalled',): 0, ('doctor_database_up',): 1}

    served = set()
    for name, url in urls.items():
        expected, seen = healthy | wanted.get(name, {}), {}

        def has_all(url=url, expected=expected, seen=seen):
            found = scrape(url)
            assert 'compute1' not in str(found)
            served.update(key[0] for key in found)
            seen.update({key: found.get(key) for key in expected})
            return seen == expected

        wait_until(has_all, seen, pause=0.2)
        assert requests.get(f'{url}/healthcheck').json() == {'status': 'ok'}

    for file in RULES, CHECKOUT / 'docs/installing.md':
        names = set(re.findall(r'\bdoctor_[a-z_]+', file.read_text()))
        assert {n for n in names if not {n, f'{n}_count'} & served} == set()
    for name in 'inspector', 'notifier':
        assert fault['id'] in world.doctor.log(name)


def test_each_alert_fires_on_its_trouble_alone(tmp_path):
    (group,) = yaml.safe_load(RULES.read_text())['groups']
    assert [rule['alert'] for rule in group['rules']] == [
        f'Doctor{name}' for name in CASES
    ]

    def case(name, series, fires):
        firing = f'ALERTS{{alertname="Doctor{name}",alertstate="firing"}}'
        return {
            'name': f'{name} fires: {fires}',
            'input_series': [
                {'series': key, 'values': bad if fires else good}
                for key, (bad, good) in series.items()
            ],
            'promql_expr_test': [
                {
                    'expr': f'count({firing})',
                    'eval_time': '20m',
                    'exp_samples': [{'labels': '{}', 'value': 1}] * fires,
                }
            ],
        }

    tests = [
        case(*each, fires) | {'interval': '1m'}
        for each in CASES.items()
        for fires in (True, False)
    ]
    path = tmp_path / 'cases.yml'
    path.write_text(yaml.dump({'rule_files': [str(RULES)], 'tests': tests}))

    promtool = senders.program('promtool', 'prometheus')
    subprocess.run([promtool, 'test', 'rules', path], check=True)


def test_a_request_is_logged_under_the_id_that_it_is_answered_with(
    world, caplog
):
    def note_ids(record):
        if context := get_current():
            record.ids = context.request_id, context.global_request_id
        return True

    caplog.set_level(logging.INFO, 'doctor')
    caplog.handler.addFilter(note_ids)
    given = f'req-{uuid.uuid4()}'

    response = requests.post(
        f'{world.doctor.monitor}/v1/events?token={world.token}',
        json=event('compute1'),
        headers={'X-OpenStack-Request-ID': given, 'X-Auth-Token': world.token},
    )

    (line,) = (r for r in caplog.records if 'POST' in r.getMessage())
    assert line.ids == (response.headers['X-Openstack-Request-Id'], given)
    assert line.getMessage() == '127.0.0.1 POST /v1/events: 200'
