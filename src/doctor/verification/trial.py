"""What is known of one drill when the waiting is over."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from doctor.client import ClientError
from doctor.client.connection import Json
from doctor.verification.receiver import Arrival


class FailedCall(NamedTuple):
    at: Literal['login', 'monitor', 'api']
    error: ClientError


@dataclass(frozen=True)
class Trial:
    url: str = ''  # the receiver's
    tried_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    id: str | None = None  # none if it was not sent
    host: str | None = None
    arrival: Arrival | None = None
    ms: float | None = None  # until its arrival, by this machine's clock
    progress: Json | None = None  # the API's last word; none if it has none
    failed_call: FailedCall | None = None

    @property
    def server_count(self) -> int | None:
        return self.progress['server_count'] if self.progress else None
