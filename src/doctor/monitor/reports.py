"""What a report says, and who said it. Every parser makes these."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

MAX_PORTS = 1000


class Fences(enum.StrEnum):
    """When a sender's report counts as proof that the host is off."""

    NEVER = 'never'
    STATED = 'stated'
    ALWAYS = 'always'


@dataclass(frozen=True)
class Sender:
    name: str
    fences: Fences = Fences.NEVER
    hosts: Sequence[str] = ()  # empty: any host


@dataclass(frozen=True, kw_only=True)
class Report:
    """Names are as the monitor wrote them, of up to 255 characters."""

    type: str  # in lower case; the rules say what it means
    event: str  # the JSON that was sent
    # 'down', 'suspected', 'up', or 'info' for what is known to be no fault
    status: str = 'down'
    says_fenced: bool = False
    check: str = ''  # an `up` takes back only the `down` of the same check
    remark: str = ''  # the monitor's own text, for administrators
    unclear: str = ''  # if set, why the parser does not understand it

    hostname: str | None = None
    domain: str = ''
    server_id: str = ''
    component: str = ''
    ports: tuple[str, ...] = ()
    nic: str = ''
    mac: str = ''
    physnet: str = ''
