"""A monitor, switches and hosts, each in a network namespace of its own."""

import contextlib
import ctypes
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
import requests

from tests.support.waiting import wait_until

MONITOR = 'monitor'
_SWITCH = 'switch'
_CLONE_NEWNET = 0x40000000


def address(network, number, version=4):
    """Networks count from 1. The monitor is number 254 on each."""
    if version == 6:
        return f'fd00:{network}::{number}'
    return f'10.{network}.0.{number}'


def rounds_so_far(world):
    text = requests.get(f'{world.doctor.monitor}/metrics', timeout=30).text
    return float(re.search(r'^doctor_probe_rounds_total (.+)', text, re.M)[1])


class Site(contextlib.ExitStack):
    """Within the block, this thread and all that it starts are the monitor.

    They have a loopback of their own, and no way out of the site.
    """

    def __init__(self, hosts=(), networks=(1, 2)):
        super().__init__()
        self._prefix = f'doctor-{uuid.uuid4().hex[:8]}'
        self._numbers = {host: n for n, host in enumerate(hosts, 1)}
        self._numbers[MONITOR] = 254
        self._networks = networks

    def __enter__(self):
        try:
            self._build()
            self.enter_context(self.inside(MONITOR))
        except BaseException:
            self.close()
            raise
        return self

    def ip(self, machine, *commands):
        return subprocess.check_output(
            ['ip', '-oneline', '-n', self._name(machine), '-batch', '-'],
            input='\n'.join(commands) + '\n',
            text=True,
        )

    def cut(self, machine, *networks):
        """Its packets vanish at the switch, though its links stay up."""
        self._set_ports(machine, networks, 'nomaster')

    def mend(self, machine, *networks):
        self._set_ports(machine, networks, 'master net{network}')

    def sysctl(self, machine, name, value):
        assert name.startswith('net.'), 'no other is kept to a namespace'
        with self.inside(machine):
            Path('/proc/sys', *name.split('.')).write_text(value)

    @contextlib.contextmanager
    def inside(self, machine):
        with (
            open('/proc/thread-self/ns/net') as home,
            open(f'/run/netns/{self._name(machine)}') as away,
        ):
            _enter(away)
            try:
                yield
            finally:
                _enter(home)

    def _build(self):
        for machine in (_SWITCH, *self._numbers):
            self._add_namespace(self._name(machine))
        wiring = [f'link add net{n} up type bridge' for n in self._networks]
        wiring += [
            f'link add port{n}-{number} up master net{n} type veth '
            f'peer name eth{n} netns {self._name(machine)}'
            for machine, number in self._numbers.items()
            for n in self._networks
        ]
        self.ip(_SWITCH, *wiring)
        for machine, number in self._numbers.items():
            # Else it would answer ARP on one network for another's address.
            self.sysctl(machine, 'net.ipv4.conf.all.arp_ignore', '1')
            self.sysctl(machine, 'net.ipv6.conf.all.accept_dad', '0')
            commands = ['link set lo up']
            for n in self._networks:
                commands += [
                    f'address add {address(n, number)}/16 dev eth{n}',
                    f'address add {address(n, number, 6)}/64 dev eth{n} nodad',
                    f'link set eth{n} up',
                ]
            self.ip(machine, *commands)
        wait_until(self._links_are_up, 'the links to come up')

    def _links_are_up(self):
        return all(
            'state UP' in link
            for machine in (_SWITCH, *self._numbers)
            for link in self.ip(machine, 'link show type veth').splitlines()
        )

    def _add_namespace(self, name):
        if os.geteuid() != 0 or not shutil.which('ip'):
            _give_up('network namespaces need root and iproute2')
        made = subprocess.run(
            ['ip', 'netns', 'add', name], capture_output=True, text=True
        )
        if made.returncode:
            _give_up(f'cannot make a network namespace: {made.stderr}')
        self.callback(subprocess.check_call, ['ip', 'netns', 'delete', name])

    def _set_ports(self, machine, networks, setting):
        self.ip(
            _SWITCH,
            *(
                f'link set port{n}-{self._numbers[machine]} '
                + setting.format(network=n)
                for n in networks or self._networks
            ),
        )

    def _name(self, machine):
        return f'{self._prefix}-{machine}'


def _enter(namespace):
    libc = ctypes.CDLL(None, use_errno=True)  # os.setns needs Python 3.12
    if libc.setns(namespace.fileno(), _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), 'cannot enter the namespace')


def _give_up(reason):
    no_skips = os.environ.get('DOCTOR_TEST_NO_SKIPS')
    (pytest.fail if no_skips else pytest.skip)(reason)
