"""What Redfish messages mean, by the last part of their MessageId."""

from typing import Any, NamedTuple

from doctor.messages import HOST_DOWN
from doctor.monitor.formats.hardware import DEGRADED
from doctor.monitor.formats.options import lowered


class Meaning(NamedTuple):
    type: str  # DEGRADED is narrowed by the part that the event names
    status: str
    check: str = ''


class _Condition(NamedTuple):
    type: str
    raised_by: str
    cleared_by: str
    check: str = ''  # one part can be in several conditions at once


_CONDITIONS = [
    _Condition(
        HOST_DOWN,
        'ResourcePoweredOff ServerPoweredOff DCPowerOff SYS1001',
        'ResourcePoweredOn ServerPoweredOn DCPowerOn SYS1000',
    ),
    _Condition(
        DEGRADED,
        'ResourceStatusChangedCritical ResourceStatusChangedWarning',
        'ResourceStatusChangedOK',
    ),
    _Condition(
        DEGRADED, 'ResourceErrorsDetected', 'ResourceErrorsCorrected', 'errors'
    ),
    _Condition(
        DEGRADED,
        'ResourceErrorThresholdExceeded',
        'ResourceErrorThresholdCleared',
        'threshold',
    ),
    _Condition(
        f'{DEGRADED}.power_supply',
        'PowerSupplyFailed PowerSupplyCritical PowerSupplyWarning',
        'PowerSupplyRestored PowerSupplyOK PowerSupplyFailureRecovered',
    ),
    _Condition(f'{DEGRADED}.fan', 'FanFailed', 'FanRestored'),
    _Condition(
        f'{DEGRADED}.temperature',
        'TemperatureCritical TemperatureAboveUpperCriticalThreshold',
        'TemperatureNormal TemperatureBelowUpperCriticalThreshold',
    ),
]
_HARMLESS = (
    'RedfishServiceFunctional TestMessage TestEventLog ResourceCreated '
    'ResourceChanged ResourcePoweringOn ResourcePoweringOff'
)


def meanings(options: Any) -> dict[str, Meaning]:
    known = dict.fromkeys(_HARMLESS.lower().split(), Meaning('info', 'info'))
    for type, raised_by, cleared_by, check in _CONDITIONS:
        for keys, status in (raised_by, 'down'), (cleared_by, 'up'):
            for key in keys.lower().split():
                known[key] = Meaning(type, status, check)
    for types, status in (options.faults, 'down'), (options.recoveries, 'up'):
        for id, type in lowered(types).items():
            meaning = Meaning(type, 'info' if type == 'info' else status)
            known[key_of(id)] = meaning
    return known


def key_of(message_id: str) -> str:
    """Without the registry and its version, which some BMCs leave out."""
    return message_id.rpartition('.')[2].lower()
