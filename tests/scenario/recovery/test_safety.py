"""Whatever happens, in whatever order, the promises hold.

Each write is judged as it reaches the cloud, by what is really so there.
`DOCTOR_TEST_SEEDS=200` tries more stories than the usual few.
"""

import collections
import contextlib
import logging
import os
import random

import pytest

from doctor.core.http.errors import ConflictError
from doctor.inspector.faults.fault import ForceDown, State
from doctor.inspector.views import OperatorsWord
from doctor.simulator.api.redfish import Bmcs
from tests.support.stepped import OPERATOR, Stepped

SEEDS = range(int(os.environ.get('DOCTOR_TEST_SEEDS', '3')))
STEPS = 120
MAX_DOWN = 2
MONITORS = ('one', 'two')
WORD = OperatorsWord()
SETTINGS = {
    'actions': {'max_hosts_down': MAX_DOWN},
    'evacuation': {'enabled': True, 'max_parallel': 2, 'timeout': 120},
    'fencing': {'boot_timeout': 60, 'deadline': 30},
    'inspector': {'quiet_period': 10, 'max_parallel_servers': 1},
}


class Story:
    def __init__(self, rig, seed):
        self.rig, self.cloud = rig, rig.cloud
        self.random = random.Random(seed)
        self.seen = collections.Counter()
        self.violations = []
        self.were_off = set()  # hosts whose guests have not run since
        self.evacuated = set()  # of (server, fault)
        self.admitted = set()  # faults
        self.paused = False
        self.disabled, self.forced = {}, set()  # by the operator
        self.nova_trouble = 0
        self.stopped = []
        for server in self.cloud.servers():
            opted = str(self.random.random() < 0.8)
            self.cloud.set_metadata(server.id, {'HA_Enabled': opted})
            state = self.random.choice(['active'] * 4 + ['stopped', 'paused'])
            self.cloud.set_state(server.id, state)
            self.stopped += [server.id] * (state == 'stopped')
        rig.sim.intercept_nova(self.at_nova)
        rig.sim.bmcs.obey = self.at_bmc

    def run(self):
        events = {
            self.crash: 4,
            self.hang: 4,
            self.mend: 4,
            self.monitors_look: 14,
            self.false_report: 3,
            self.monitor_fences: 1,
            self.bmc_changes: 4,
            self.nova_changes: 4,
            self.restart: 2,
            self.kill: 6,
            self.operator_sets: 3,
            self.operator_controls: 6,
            self.operator_commands: 3,
            self.doom_a_move: 1,
            self.nothing: 12,
        }
        for _ in range(STEPS):
            (event,) = self.random.choices([*events], events.values())
            event(self.random.choice(self.rig.hosts))
            self.pass_time(self.random.choice([1, 1, 2, 5, 9]))
            self.judge_the_settings()
            assert self.violations == []

    def pass_time(self, seconds):
        self.rig.wait(seconds)
        self.cloud.heartbeat()
        self.cloud.run_tasks()
        self.were_off -= {s.host for s in self.cloud.services() if s.running}
        turns = self.rig.turns()
        self.random.shuffle(turns)
        for turn in turns:
            self.rig.take(turn)
        self.rig.wait(1)  # Nova's times have whole seconds

    def end_well(self):
        """Once all is mended, every fault ends and leaves nothing behind."""
        self.nova_trouble, self.paused = 0, False
        self.rig.restart()
        self.rig.actions_api.resume_actions(OPERATOR, WORD)
        for host in self.rig.hosts:
            self.bmc_changes(host, 'well')
        for host in self.forced:
            if self.cloud.service(host).forced_down:
                self.restart_compute(host)
                self.cloud.update_service(host, forced_down=False)
        self.forced.clear()
        for _ in range(40):
            if not (outages := self.rig.outages()):
                break
            for host, fault in outages.items():
                if fault.problem or not self.cloud.service(host).running:
                    self.restart_compute(host)
                for monitor in (*MONITORS, 'fencer'):
                    self.rig.report(host, monitor, 'up')
            self.pass_time(9)
        assert self.rig.outages() == {}
        assert not any(s.forced_down for s in self.cloud.services())
        self.judge_the_settings()
        assert self.violations == []

    # What happens

    def crash(self, host):
        self.switch(host, on=False)
        self.monitors_look(host)

    def hang(self, host):
        if self.cloud.service(host).running:
            self.cloud.hang(host)
        self.monitors_look(host)

    def mend(self, _):
        if down := [s.host for s in self.cloud.services() if not s.running]:
            self.restart_compute(host := self.random.choice(down))
            self.monitors_look(host)

    def monitors_look(self, host):
        for each in sorted({host, *self.rig.outages()}):
            status = 'up' if self.cloud.service(each).running else 'down'
            for monitor in (*MONITORS, *['fencer'] * (status == 'up')):
                if self.random.random() < 0.9:
                    self.rig.report(each, monitor, status)

    def false_report(self, host):
        status = self.random.choice(['down', 'down', 'suspected', 'up'])
        for monitor in MONITORS:
            self.rig.report(host, monitor, status)

    def monitor_fences(self, host):
        self.switch(host, on=False)
        self.rig.report(host, 'fencer', 'down', fenced=True)

    def bmc_changes(self, host, how=None):
        troubles = ['refusing', 'ignoring', 'unreadable', 'swapped']
        how = how or self.random.choice([*troubles, *['well'] * 5])
        bmc = self.rig.sim.bmcs[host]
        bmc.refusing, bmc.ignoring = how == 'refusing', how == 'ignoring'
        bmc.says = 'Bewildered' if how == 'unreadable' else None
        others = [each for each in self.rig.hosts if each != host]
        bmc.machine = self.random.choice(others) if how == 'swapped' else host
        bmc.serial = f'SN-{bmc.machine.upper()}'

    def nova_changes(self, _):
        self.nova_trouble = self.random.choice([0, 0, 0.2, 0.4])

    def restart(self, _):
        self.rig.restart()

    def kill(self, _):
        self.rig.die_after(self.random.randrange(30))

    def operator_sets(self, host):
        service, fault = self.cloud.service(host), self.rig.outages().get(host)
        is_doctors = fault and fault.force_down is not ForceDown.NONE
        if host in self.disabled:
            del self.disabled[host]
            self.cloud.update_service(
                host, disabled=False, disabled_reason=None
            )
        elif not (service.powered or service.forced_down or is_doctors):
            self.forced.add(host)
            self.cloud.update_service(host, forced_down=True)
        else:
            self.disabled[host] = reason = f'ticket {self.random.random()}'
            self.cloud.update_service(
                host, disabled=True, disabled_reason=reason
            )

    def operator_controls(self, _):
        api = self.rig.actions_api
        if self.paused:
            self.paused = False
            api.resume_actions(OPERATOR, WORD)
        elif self.random.random() < 0.15:
            self.paused = True
            api.pause_actions(OPERATOR, WORD)
        elif api.show_actions(OPERATOR).braked_at:
            self.admitted |= {fault.id for fault in self.down()}
            api.release_brake(OPERATOR, WORD)

    def operator_commands(self, host):
        fault = self.rig.outages().get(host)
        if fault is None:
            return
        with contextlib.suppress(ConflictError):
            if fault.fenced_at:
                self.rig.recovery_api.power_on(OPERATOR, host, WORD)
            elif self.cloud.service(host).powered:
                self.rig.faults_api.clear(OPERATOR, fault.id, WORD)
            else:
                self.rig.faults_api.confirm(OPERATOR, fault.id, WORD)
                self.admitted.add(fault.id)

    def doom_a_move(self, host):
        for server in self.cloud.servers(host)[:1]:
            self.cloud.fail_move(server.id)

    def nothing(self, _):
        pass

    def switch(self, host, on):
        self.cloud.set_power(host, on)
        (self.were_off.discard if on else self.were_off.add)(host)

    def restart_compute(self, host):
        self.switch(host, on=False)
        self.switch(host, on=True)

    # What is judged

    def at_nova(self, method, path, body, proceed):
        trouble = self.random.random() < self.nova_trouble
        if trouble and self.random.random() < 0.5:
            return self.random.choice([403, 500, 503])
        if method != 'GET':
            self.judge_a_write(path.split('/')[2], body)
        response = proceed()
        return 504 if trouble else response

    def at_bmc(self, bmc, kind):
        host = bmc.machine
        self.require(self.rig.sim.bmcs[host] is bmc, f'{kind} to another')
        if kind == 'ForceOff':
            running = self.cloud.service(host).running
            self.require(not running, f'{host} is cut while it runs')
            self.judge_an_action(kind, host)
        Bmcs.obey(self.rig.sim.bmcs, bmc, kind)
        if not bmc.ignoring:
            self.switch(host, kind == 'On')

    def judge_a_write(self, id, body):
        self.require(not self.paused, f'{body} in a pause')
        services = {s.id: s.host for s in self.cloud.services()}
        host = services.get(id) or self.cloud.server(id).host
        (kind,) = {'forced_down', 'evacuate', 'os-resetState'} & {*body} or {
            ''
        }
        if not kind or body[kind] is False:
            return
        self.require(host in self.were_off, f'{kind}, but {host} was not off')
        self.judge_an_action(kind, host)
        moves = [] if id in services else self.cloud.migrations(id)
        self.require(not any(m.stage for m in moves), f'{kind} in a move')
        if kind == 'evacuate':
            once = id, self.rig.outages()[host].id
            self.require(once not in self.evacuated, f'{id} evacuated twice')
            if self.cloud.service(host).forced_down:
                self.evacuated.add(once)

    def judge_an_action(self, kind, host):
        self.seen[kind] += 1
        self.require(not self.paused, f'{kind} in a pause')
        if self.rig.outages()[host].id not in self.admitted:
            self.require(
                len(self.down()) <= MAX_DOWN, f'{kind} past the brake'
            )

    def judge_the_settings(self):
        for host, reason in self.disabled.items():
            kept = self.cloud.service(host).disabled_reason == reason
            self.require(kept, f"the operator's reason for {host} is lost")
        for host in self.forced:
            kept = self.cloud.service(host).forced_down
            self.require(kept, f"the operator's forced-down of {host} is lost")
        for id in self.stopped:
            runs = self.cloud.server(id).vm_state == 'active'
            moving = any(m.stage for m in self.cloud.migrations(id))
            self.require(moving or not runs, f'{id} was stopped, and runs')

    def down(self):
        return [
            fault
            for fault in self.rig.outages().values()
            if fault.state in (State.AWAITING_FENCE, State.FENCED)
            or (fault.state is State.RECOVERING and fault.fenced_at)
        ]

    def require(self, holds, violation):
        if not holds:
            self.violations.append(f'{self.rig.now():%T} {violation}')


@pytest.mark.parametrize('seed', SEEDS)
def test_the_promises_hold_in_any_order(seed, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, 'doctor.inspector')
    with Stepped(tmp_path, monkeypatch, 5, 2, **SETTINGS) as rig:
        story = Story(rig, seed)
        story.run()
        story.end_well()
    print(story.seen)
    assert story.seen['forced_down'], 'the story has shown nothing'
    assert [r for r in caplog.records if r.levelno >= logging.ERROR] == []
