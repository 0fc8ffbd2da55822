"""Which kind of hardware a BMC means by a sensor's name or a path."""

import re

DEGRADED = 'compute.host.degraded'
LINKS = ('network.link.down', 'compute.host.nic.error')

# In this order, as a power supply has a fan, and a fan is under Thermal.
_KINDS = {
    'power_supply': r'power.?suppl|psu|\bps ?\d|/power\b',
    'fan': r'fan',
    'temperature': r'(?<!sys)temp|thermal',
    'memory': r'memory|dimm',
    'processor': r'processor|cpu',
    'disk': r'drive|disk|storage',
    'voltage': r'voltage',
}


def degraded(*clues: str) -> str:
    """The fault's type, by the first clue that gives one."""
    for clue in clues:
        for kind, pattern in _KINDS.items():
            if re.search(pattern, clue, re.IGNORECASE):
                return f'{DEGRADED}.{kind}'
    return DEGRADED
