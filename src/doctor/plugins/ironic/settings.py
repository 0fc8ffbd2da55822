"""What a node's driver_info may set in place of `[doctor]`."""

from typing import Any

from ironic.common import exception
from oslo_config import cfg, types

from doctor.plugins.ironic import options

_TIMEOUT = 'wait_timeout'
_FLAT = 'wait_for_flat_binding'

PROPERTIES = {
    f'doctor_{name}': f'Overrides [doctor] {name}. Optional.'
    for name in (_TIMEOUT, _FLAT)
}


def timeout(node: Any) -> int:
    kind = types.Integer(min=1, max=options.MAX_TIMEOUT)
    return int(_read(node, _TIMEOUT, kind))


def waits_for_flat_binding(node: Any) -> bool:
    return bool(_read(node, _FLAT, types.Boolean()))


def validate(node: Any) -> None:
    timeout(node)
    waits_for_flat_binding(node)


def _read(node: Any, name: str, kind: Any) -> Any:
    value = node.driver_info.get(f'doctor_{name}')
    if value is None or not (text := str(value).strip()):
        return cfg.CONF[options.SECTION][name]
    try:
        return kind(text)
    except ValueError as error:
        raise exception.InvalidParameterValue(
            f'driver_info/doctor_{name}: {error}'
        ) from None
