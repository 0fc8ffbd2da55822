"""IPMI 2.0, through ipmitool."""

import re
import shutil
import subprocess
import time
import uuid
from typing import NamedTuple

from doctor.drivers.bmc.base import Bmc, BmcError, Power, Reading, no_answer
from doctor.drivers.bmc.serials import identify
from doctor.drivers.bmc.settings import SettingError, Settings
from doctor.drivers.deadline import Deadline

_PORT = 623
_MAX_BYTES = {'username': 16, 'password': 20}
# The inventory (FRU) takes many packets, and the GUID one. So for some seconds
# the same GUID stands for the same serial number.
_REMEMBER_FOR = 10

_GET_GUID = 'raw 0x06 0x37'
_GET_INVENTORY = 'fru print 0'
_GET_POWER = 'chassis power status'

_GUID = re.compile(r'^(?: [0-9a-f]{2}){16}$', re.MULTILINE)
_POWER = re.compile(r'^Chassis Power is (on|off)$', re.MULTILINE)
_SERIAL = re.compile(r'^ (\w+) Serial +:(.*)$', re.MULTILINE)
# Not to be taken for a machine that has no serial number.
_HALF_READ = re.compile(
    r'Device not present \((No Response|Timeout|Node busy)|FRU Read failed'
)
_NO_GUID = re.compile(r'cmd=0x37 rsp=0x(?!c0|c3)')  # neither busy nor late
_CAUSES = {
    'Get Auth Capabilities error': (
        'no answer; check address, the network, and that IPMI over LAN is on'
    ),
    'RAKP 2 HMAC is invalid|unauthorized name': (
        'it refuses the login; check username and password'
    ),
    'cipher suite|invalid \\w+ algorithm': (
        'it refuses the cipher suite; set cipher_suite, usually to 3 or 17'
    ),
    # Not any mention: ipmitool's own probes are refused in a good session.
    'Level to OPERATOR failed|unauthorized role|failed: Insufficient priv': (
        "it refuses the operator's privilege; check the account"
    ),
}


class _Known(NamedTuple):
    guid: str
    serial: str | None
    until: float


class Ipmi(Bmc):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        _check(settings)
        program = shutil.which('ipmitool')
        if program is None:
            raise SettingError('driver', 'ipmi needs ipmitool; install it')
        self._known: _Known | None = None
        self._command = [
            *(program, '-v', '-I', 'lanplus', '-L', 'OPERATOR'),
            *('-H', settings.address.host),
            *('-p', str(settings.address.port or _PORT)),
            *('-U', settings.username, '-E'),
            *('-C', str(settings.cipher_suite)),
            *('-N', '1', '-R', '2'),  # a lost packet is sent once more
        ]

    def read(self) -> Reading:
        deadline, known = Deadline(self.settings.timeout), self._known
        if known and time.monotonic() < known.until:
            output = self._run(deadline, _GET_GUID, _GET_POWER)
            if _guid(output) == known.guid:
                return Reading(_power(output), known.serial)
        output = self._run(deadline, _GET_GUID, _GET_INVENTORY, _GET_POWER)
        guid, serial = _guid(output), _serial(output)
        until = time.monotonic() + _REMEMBER_FOR
        self._known = _Known(guid, serial, until) if guid else None
        return Reading(_power(output), serial)

    def power_off(self) -> None:
        self._run(Deadline(self.settings.timeout), 'chassis power off')

    def power_on(self) -> None:
        self._run(Deadline(self.settings.timeout), 'chassis power on')

    def _run(self, deadline: Deadline, *commands: str) -> str:
        """In one session, so with one machine. The last must succeed."""
        try:
            done = subprocess.run(  # noqa: S603
                [*self._command, 'exec', '/dev/stdin'],
                input=''.join(f'{command}\n' for command in commands),
                env={'IPMI_PASSWORD': self.settings.password},
                capture_output=True,
                encoding='ascii',
                errors='replace',
                timeout=deadline.left(),
            )
        except (subprocess.TimeoutExpired, TimeoutError):
            raise no_answer(self.settings) from None
        output = f'{done.stdout}\n{done.stderr}'
        # Its status does not always tell how the last command went.
        if not re.search('^Chassis Power (is|Control:)', output, re.MULTILINE):
            raise self._failure(output)
        return output

    def _failure(self, output: str) -> BmcError:
        for sign, cause in _CAUSES.items():
            if re.search(sign, output):
                return BmcError(cause)
        last_words = '; '.join(output.strip().splitlines()[-2:])
        return BmcError(f'ipmitool failed: {last_words}')


def _check(settings: Settings) -> None:
    settings.require('username', 'password')
    if settings.address.scheme not in (None, 'ipmi') or settings.address.path:
        raise SettingError('address', 'for ipmi it is HOST or HOST:PORT')
    if settings.system:
        raise SettingError('system', 'ipmi reaches one machine at an address')
    for option, limit in _MAX_BYTES.items():
        if len(getattr(settings, option).encode()) > limit:
            raise SettingError(option, f'IPMI allows {limit} bytes')


def _power(output: str) -> Power:
    found = _POWER.findall(output)
    return Power(found[0]) if len(found) == 1 else Power.UNKNOWN


def _guid(output: str) -> str | None:
    if found := _GUID.search(output):
        # In the order of SMBIOS, so as the host's own dmidecode shows it.
        return identify(str(uuid.UUID(bytes_le=bytes.fromhex(found[0]))))
    return None


def _serial(output: str) -> str | None:
    parts = dict(_SERIAL.findall(output))
    # Not the chassis: the nodes in one enclosure share its number.
    serial = identify(parts.get('Product'), parts.get('Board'), _guid(output))
    told_guid = _GUID.search(output) or _NO_GUID.search(output)
    if _HALF_READ.search(output) or not (serial or told_guid):
        raise BmcError('it did not finish telling its serial number')
    return serial
