"""Fencing, evacuation and return, on real Nova and other people's BMCs."""

import json

import pytest
import requests

from doctor.monitor.reports import Fences
from tests.lab.labtool import processes, servers
from tests.support.bmcs import PASSWORD, IpmiSim, SushyEmulator
from tests.support.waiting import wait_until
from tests.support.world import alarm_body, event, ids_of, steps_of

pytestmark = pytest.mark.openstack

HOST = 'compute1'
COMPUTE = processes.ALL[HOST]


def switch(on):
    processes.start([COMPUTE]) if on else COMPUTE.stop()


def subscribe(lab, url, **fields):
    lab.login('tenant-a').post(
        f'{lab.doctor.api}/v2/alarms', json=alarm_body(url) | fields
    )


def report(lab, tokens, status):
    for token in tokens:
        requests.post(
            f'{lab.doctor.monitor}/v1/events',
            json=event(HOST, status),
            headers={'X-Auth-Token': token},
        ).raise_for_status()


def opt_in(lab, id, key):
    body = {'metadata': {key: 'True'}}
    lab.admin('nova', 'POST', f'/servers/{id}/metadata', body)


def evacuations_of(lab, id):
    path = f'/os-migrations?instance_uuid={id}&migration_type=evacuation'
    return lab.admin('nova', 'GET', path)['migrations']


@pytest.mark.parametrize('kind', [SushyEmulator, IpmiSim])
def test_a_host_is_fenced_evacuated_and_taken_back_twice(
    lab, receiver, tmp_path, kind
):
    running, stopped, paused, staying = servers.seed(HOST, 4, 'tenant-a')
    servers.act(lab.admin, stopped, {'os-stop': None})
    servers.act(lab.admin, paused, {'pause': None})
    for id in running, stopped, paused:
        opt_in(lab, id, 'HA_Enabled')
    lab.wait_for_server(stopped, 'SHUTOFF', HOST)
    lab.wait_for_server(paused, 'PAUSED', HOST)
    tokens = [lab.doctor.add_monitor(name, Fences.NEVER) for name in 'ab']

    def fail_and_return(alarms, moving):
        """`moving` has the status in which each server is to end."""
        receiver.webhooks.clear()
        COMPUTE.stop()  # it hangs: its BMC goes on reading on

        def is_cut():
            # A heartbeat that was on its way outdates the first reports.
            report(lab, tokens, 'down')
            return not bmc.switches[-1] if bmc.switches else False

        report(lab, tokens, 'down')
        assert ids_of(receiver.wait_for(len(alarms), '/down')) == sorted(
            alarms
        )
        wait_until(is_cut, 'the power to be cut', timeout=90)
        fault = lab.wait_for_fault(HOST, 'fenced', 'waits for the host')
        assert fault['fenced_by'] == 'its BMC'
        assert lab.service(HOST)['forced_down']
        told = receiver.wait_for(len(moving), '/moved')
        assert ids_of(told) == sorted(moving)
        for id, status in moving.items():
            (record,) = evacuations_of(lab, id)
            assert record['dest_compute'] != HOST
            lab.wait_for_server(id, status, record['dest_compute'])
            wait_until(lambda id=id: lab.mapped().get(id) not in (None, HOST))

        lab.operator.power_on(HOST)
        report(lab, tokens, 'up')
        wait_until(
            lambda: lab.operator.fault(fault['id'])['closed_at'], timeout=120
        )
        service = lab.service(HOST)
        assert (service['forced_down'], service['state']) == (False, 'up')
        return lab.operator.fault(fault['id'])

    with kind(tmp_path, on_power=switch) as bmc:
        lab.doctor.configure(
            fencing={'fence_delay': 0.5, 'await_heartbeat': False},
            evacuation={'enabled': True},
            **{f'bmc:{HOST}': bmc.section},
        )
        lab.doctor.start('notifier', 'api', 'monitor', 'inspector')
        subscribe(lab, f'{receiver.url}/down')
        rule = {'event_type': 'doctor.instance.evacuated'}
        subscribe(lab, f'{receiver.url}/moved', name='moved', event_rule=rule)
        wait_until(lambda: lab.operator.host(HOST)['protected'], 'enrolment')

        first = fail_and_return(
            [running, paused, staying],
            {running: 'ACTIVE', stopped: 'SHUTOFF', paused: 'SHUTOFF'},
        )
        lab.wait_for_server(staying, 'ACTIVE', HOST)
        opt_in(lab, staying, 'doctor:evacuate')
        second = fail_and_return([staying], {staying: 'ACTIVE'})

    assert bmc.switches == [False, True, False, True]
    course = ['powering_off', 'fenced', 'forced_down', 'powered_on', 'lifted']
    for fault in first, second:
        assert [s for s in steps_of(fault) if s in course] == course
    assert PASSWORD not in json.dumps(first) + lab.doctor.log('inspector')
