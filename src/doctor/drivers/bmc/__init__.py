"""What switches a host's power. Other packages' drivers build on this."""

from doctor.drivers.bmc.base import Bmc, BmcError, Power, Reading
from doctor.drivers.bmc.serials import identify
from doctor.drivers.bmc.settings import Address, SettingError, Settings

__all__ = [
    'Address',
    'Bmc',
    'BmcError',
    'Power',
    'Reading',
    'SettingError',
    'Settings',
    'identify',
]
