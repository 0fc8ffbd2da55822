"""Other people's BMCs on loopback: sushy-tools' emulator, and ipmi_sim.

    with IpmiSim(tmp_path, on_power=switch) as bmc:
        doctor.configure(**{'bmc:compute1': bmc.section})

`on_power(False)` has ended before the BMC reads off. `on_power(True)` may
take its time, as a boot does. What either raises is raised at the block's end.
"""

import contextlib
import http.server
import json
import os
import signal
import subprocess
import tempfile
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bcrypt
import trustme

from doctor.drivers.bmc import Address, BmcError, Settings
from doctor.drivers.bmc.loading import load
from tests.support.deployment import BIN
from tests.support.senders import program
from tests.support.servers import free_port
from tests.support.waiting import wait_until

USERNAME = 'operator'
PASSWORD = 'hunter2%s&'


class RealBmc(contextlib.ExitStack):
    """One machine, which is on at first."""

    def __init__(self, folder, on_power=lambda on: None):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix='bmc-', dir=folder))
        self.port = free_port()
        self.uuid = str(uuid.uuid4())
        self.section = {'username': USERNAME, 'password': PASSWORD}
        self.switches = []  # True for on, False for off
        self._on_power = on_power
        self._hooks = []

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.callback(self.close)
            self.callback(lambda: [hook.result() for hook in self._hooks])
            self._machine = self.enter_context(ThreadPoolExecutor(1))
            self._start()
            wait_until(self._answers, f'{type(self).__name__} to answer', 90)
            undo.pop_all()
        return self

    def driver(self, **changes):
        values = {'timeout': 30} | self.section | changes
        values['address'] = Address.parse(values['address'])
        return load(Settings(**values))

    @contextlib.contextmanager
    def silent(self):
        """What is sent meanwhile is carried out afterwards."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def _run(self, *command):
        log = self.enter_context((self.folder / 'log').open('w'))
        self._process = self.enter_context(
            subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        )
        self.callback(self._process.kill)

    def _answers(self):
        assert self._process.poll() is None, (self.folder / 'log').read_text()
        with contextlib.suppress(BmcError):
            return self.driver(timeout=2).read()

    def _switch(self, on):
        if on != (self.switches or [True])[-1]:
            self.switches.append(on)
            self._hooks.append(self._machine.submit(self._on_power, on))
            if not on:
                self._hooks[-1].exception()  # waits


class SushyEmulator(RealBmc):
    """Over TLS. Unless it is hurried, a command takes up to 11 s to show."""

    def __init__(self, *args, hurried=True, **kwargs):
        super().__init__(*args, **kwargs)
        self._hurried = hurried
        self.serial = self.uuid.upper()  # it has no other
        self.section |= {
            'driver': 'redfish',
            'address': f'127.0.0.1:{self.port}',
            'ca_file': str(self.folder / 'ca.pem'),
        }

    def _start(self):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.section['ca_file'])
        own = authority.issue_cert('127.0.0.1').private_key_and_cert_chain_pem
        own.write_to_path(self.folder / 'own.pem')
        digest = bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)).decode()
        (self.folder / 'users').write_text(f'{USERNAME}:{digest}\n')
        system = {'uuid': self.uuid, 'name': 'host', 'power_state': 'On'}
        options = {
            'SUSHY_EMULATOR_STATE_DIR': str(self.folder),
            'SUSHY_EMULATOR_AUTH_FILE': str(self.folder / 'users'),
            'SUSHY_EMULATOR_SSL_CERT': 'own.pem',
            'SUSHY_EMULATOR_SSL_KEY': 'own.pem',
            'SUSHY_EMULATOR_FAKE_SYSTEMS': [
                system | {'nics': [], 'external_notifier': True}
            ],
            'EXTERNAL_NOTIFICATION_URL': self._listen(),
        }
        lines = [f'{name} = {value!r}' for name, value in options.items()]
        if self._hurried:  # the file is Python, and no option does this
            lines.append('import random; random.randint = lambda a, b: 0')
        (config := self.folder / 'emulator.conf').write_text('\n'.join(lines))
        self._run(
            *(BIN / 'sushy-emulator', '--fake', '--config', config),
            *('-i', '127.0.0.1', '-p', str(self.port)),
        )

    def _listen(self):
        switch = self._switch

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_PUT(self):
                size = int(self.headers['Content-Length'])
                system = json.loads(self.rfile.read(size))
                if pending := system.get('pending_power'):
                    switch(pending['power_state'] == 'On')
                self.send_response_only(204)
                self.end_headers()

        server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
        self.enter_context(server)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        self.callback(server.shutdown)
        return f'http://127.0.0.1:{server.server_port}'


_LAN = """name "bmc"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 {port}
  priv_limit admin
  allowed_auths_operator md5
  guid {guid}
endlan
chassis_control "sh chassis.sh"
user 2 true "{username}" "{password}" operator 60 md5
"""
_CHASSIS = """case "$1 $2" in
'get power') echo "power:$(cat power)" ;;
'set power') echo "$3" >commands ;;
esac
"""


class IpmiSim(RealBmc):
    """With `inventory=False` it has a GUID but no serial number."""

    def __init__(self, *args, inventory=True, **kwargs):
        super().__init__(*args, **kwargs)
        self._inventory = inventory
        self.serial = (f'SN-{self.port}' if inventory else self.uuid).upper()
        self.section |= {'driver': 'ipmi', 'address': f'127.0.0.1:{self.port}'}

    def _start(self):
        program('ipmitool', 'ipmitool')
        commands = [
            'mc_setbmc 0x20',
            'mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02',
            'mc_enable 0x20',
        ]
        if self._inventory:
            data = ' '.join(map(hex, _fru(self.serial)))
            commands.append(f'mc_add_fru_data 0x20 0 128 data {data}')
        guid = uuid.UUID(self.uuid).bytes_le.hex()
        for name, text in {
            'lan.conf': _LAN.format(port=self.port, guid=guid, **self.section),
            'bmc.emu': '\n'.join(commands) + '\n',
            'chassis.sh': _CHASSIS,
            'power': '1',
        }.items():
            (self.folder / name).write_text(text)
        self._listen()
        self._run(
            program('ipmi_sim', 'openipmi'),
            *('-c', 'lan.conf', '-f', 'bmc.emu', '-s', '.', '-n'),
        )

    def _listen(self):
        os.mkfifo(path := self.folder / 'commands')
        pipe = self.enter_context(path.open('r+b', buffering=0))

        def obey():
            while state := pipe.readline().strip():
                self._switch(state == b'1')
                (self.folder / 'next').write_bytes(state)
                (self.folder / 'next').replace(self.folder / 'power')

        (thread := threading.Thread(target=obey)).start()
        self.callback(thread.join)
        self.callback(pipe.write, b'\n')


def _fru(serial):
    """An inventory with a product area only, in the IPMI FRU format."""

    def summed(data):
        return data + bytes([-sum(data) % 256])

    texts = 'Maker', 'Model', '', '', serial, '', ''
    fields = b''.join(bytes([0xC0 | len(t)]) + t.encode() for t in texts)
    product = (b'\x01\x08\x00' + fields + b'\xc1').ljust(63, b'\0')
    return summed(b'\x01\x00\x00\x00\x01\x00\x00') + summed(product)
