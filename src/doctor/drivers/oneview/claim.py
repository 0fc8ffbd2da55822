"""What a node in Ironic says of its server in OneView."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from oslo_config import types

from doctor.drivers.oneview.errors import SettingError

# In driver_info.
SERVER = 'server_hardware_uri'
RECORD = 'applied_server_profile_uri'
DYNAMIC = 'dynamic_allocation'
UNCLEAN = 'doctor_needs_cleaning'  # somebody else has had the server
# Among the capabilities.
TEMPLATE = 'server_profile_template_uri'
# In driver_internal_info: the latest cleaning found the server taken.
LOST_RACE = 'doctor_oneview_taken'


@dataclass(frozen=True)
class Claim:
    node_id: str
    server_uri: str
    record: str | None = None  # the profile that Ironic knows for its own
    dynamic: bool = True

    @classmethod
    def of(cls, node_id: str, driver_info: Mapping[str, Any]) -> Self:
        def uri(key: str, kind: str) -> str | None:
            return _uri(f'driver_info/{key}', driver_info.get(key), kind)

        if not (server_uri := uri(SERVER, 'server-hardware')):
            raise SettingError(f'driver_info/{SERVER} must be set')
        try:
            flag = str(driver_info.get(DYNAMIC) or '').strip() or 'false'
            dynamic = bool(types.Boolean()(flag))
        except ValueError:
            problem = f'driver_info/{DYNAMIC} must be true or false'
            raise SettingError(problem) from None
        record = uri(RECORD, 'server-profiles')
        return cls(node_id, server_uri, record, dynamic)

    @property
    def profile_name(self) -> str:
        """It marks a profile as Ironic's from before it can be recorded."""
        return f'Ironic {self.node_id}'

    @property
    def takes_any_profile(self) -> bool:
        """A permanent profile was applied by hand, and is recorded nowhere."""
        return not (self.dynamic or self.record)


def template_of(properties: Mapping[str, Any]) -> str:
    capabilities = properties.get('capabilities') or ''
    if not isinstance(capabilities, Mapping):
        pairs = (pair.partition(':') for pair in str(capabilities).split(','))
        capabilities = {key.strip(): value for key, _, value in pairs}
    where = f'the capability {TEMPLATE}'
    uri = _uri(where, capabilities.get(TEMPLATE), 'server-profile-templates')
    if not uri:
        raise SettingError(f'{where} must be set')
    return uri


def _uri(where: str, value: object, kind: str) -> str | None:
    """An id will do, and so will a whole URL."""
    if not (text := str(value or '').strip()):
        return None
    pattern = rf'(?:(?:https://[^/]+)?/?rest/{kind}/)?([\w-]{{1,64}})/?'
    if not (match := re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)):
        raise SettingError(f'{where} must be /rest/{kind}/ID')
    return f'/rest/{kind}/{match[1]}'
