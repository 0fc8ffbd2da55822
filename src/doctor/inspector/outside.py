"""doctor-api's requests that wait for an outside system, and their bounds.

Each holds one of the door's 32 threads for as long as that system hangs, and
must not shut out the requests that need only the database.
"""

import collections
import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Final, Generic, TypeVar

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.core.http.errors import UnavailableError
from doctor.drivers import session
from doctor.drivers.errors import CloudError

MAX_IN_ALL: Final = 20
# Any tenant can ask Neutron, so some places are left for the operators.
MAX_FOR: Final = {'Placement': 20, 'Neutron': 12, 'a BMC': 8, 'Nova': 4}

T = TypeVar('T')


class Slots:
    """One for the whole door."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken: collections.Counter[str] = collections.Counter()

    @contextlib.contextmanager
    def waiting_for(self, system: str) -> Iterator[None]:
        with self._lock:
            if self._taken[system] >= MAX_FOR[system]:
                raise _too_many(system)
            if self._taken.total() >= MAX_IN_ALL:
                raise _too_many(' or '.join(sorted(+self._taken)))
            self._taken[system] += 1
        try:
            yield
        finally:
            with self._lock:
                self._taken[system] -= 1


class Access(Generic[T]):
    """To a service of OpenStack. doctor-api can start without an account."""

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        slots: Slots,
        service: str,
        connect: Callable[[Session], T],
    ) -> None:
        self._slots = slots
        self._service = service
        self._client: T | None = None
        if session.is_configured(conf):
            self._client = connect(session.open_session(conf))

    @contextlib.contextmanager
    def client(self) -> Iterator[T]:
        """Whatever goes wrong out there is a 503 that names the cause."""
        if self._client is None:
            raise UnavailableError(
                f'doctor-api needs [{session.CREDENTIALS}] to reach '
                f'{self._service}'
            )
        with self._slots.waiting_for(self._service):
            try:
                yield self._client
            except CloudError as error:
                raise UnavailableError(str(error)) from error


def _too_many(systems: str) -> UnavailableError:
    return UnavailableError(
        f'too many requests are waiting for {systems}; try again',
        {'Retry-After': '1'},
    )
