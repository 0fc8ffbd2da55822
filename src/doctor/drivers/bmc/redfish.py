"""Redfish, through sushy."""

import ssl

import sushy
from sushy.resources.system.system import System, SystemCollection

from doctor.drivers.bmc.base import Bmc, BmcError, Power, Reading
from doctor.drivers.bmc.redfish_connector import Connector, tls_context
from doctor.drivers.bmc.serials import identify
from doctor.drivers.bmc.settings import SettingError, Settings

_ROOT = '/redfish/v1'
_POWER = {sushy.PowerState.ON: Power.ON, sushy.PowerState.OFF: Power.OFF}
# A chassis says so of a blade that it cannot see, whatever that is doing.
_OUT_OF_SIGHT = (sushy.State.ABSENT, sushy.State.UNAVAILABLE_OFFLINE)


class Redfish(Bmc):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require('username', 'password')
        self._tls = _tls(settings)
        self._path = _system_path(settings)

    def read(self) -> Reading:
        system = self._system()
        serial = identify(system.serial_number, system.uuid)
        return Reading(_power(system), serial)

    def power_off(self) -> None:
        self._reset(sushy.ResetType.FORCE_OFF, Power.OFF)

    def power_on(self) -> None:
        self._reset(sushy.ResetType.ON, Power.ON)

    def _reset(self, kind: sushy.ResetType, goal: Power) -> None:
        system = self._system()
        try:
            system.reset_system(kind)
        except BmcError:
            if _power(system) is not goal:  # many refuse what is so already
                raise

    def _system(self) -> System:
        """Read afresh. All that is done with it shares one deadline."""
        connector = Connector(self.settings, self._tls)
        self._path = self._path or _only_system(connector)
        return System(connector, self._path)


def _power(system: System) -> Power:
    if system.status and system.status.state in _OUT_OF_SIGHT:
        return Power.UNKNOWN
    return _POWER.get(system.power_state, Power.UNKNOWN)


def _only_system(connector: Connector) -> str:
    paths = SystemCollection(connector, f'{_ROOT}/Systems').members_identities
    if len(paths) != 1:
        raise BmcError(
            f'it has {len(paths)} systems; set system to the right one: '
            + ', '.join(paths)
        )
    return str(paths[0])


def _system_path(settings: Settings) -> str | None:
    path, system = settings.address.path, settings.system
    in_address = None if path in ('', _ROOT, f'{_ROOT}/Systems') else path
    if not system:
        return in_address
    if '/' not in system.strip('/'):
        system = f'{_ROOT}/Systems/{system.strip("/")}'
    system = f'/{system.strip("/")}'
    if in_address not in (None, system):
        raise SettingError('system', 'the address names another')
    return system


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.address.scheme == 'http':
        return None
    if settings.address.scheme not in (None, 'https'):
        raise SettingError('address', 'Redfish is at https:// or http://')
    try:
        return tls_context(settings.ca_file, settings.insecure)
    except OSError as error:
        raise SettingError('ca_file', str(error)) from None
