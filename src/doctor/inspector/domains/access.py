"""doctor-api's way to Placement and Nova, which it can start without."""

import contextlib
import threading
from collections.abc import Iterator
from typing import NamedTuple

from doctor.core.http.errors import UnavailableError
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.nova.aggregates import NovaAggregates
from doctor.drivers.placement import Placement
from doctor.drivers.session import CREDENTIALS, open_session
from doctor.inspector.domains.lifecycle import Lifecycle
from doctor.inspector.domains.membership import Membership

# Fewer than the door has threads: a hung Placement must not shut tenants out.
_CONCURRENT_REQUESTS = 24


class Cloud(NamedTuple):
    lifecycle: Lifecycle
    membership: Membership


class Access:
    def __init__(self, runtime: Runtime) -> None:
        account = runtime.conf[CREDENTIALS]
        configured = account.auth_type or account.auth_section
        self._cloud = _connect(runtime) if configured else None
        self._slots = threading.Semaphore(_CONCURRENT_REQUESTS)

    @contextlib.contextmanager
    def cloud(self) -> Iterator[Cloud]:
        """Whatever goes wrong out there is a 503 that names the cause."""
        if self._cloud is None:
            raise UnavailableError(
                f'doctor-api needs [{CREDENTIALS}] to reach Placement'
            )
        if not self._slots.acquire(blocking=False):
            raise UnavailableError(
                'too many requests are waiting for Placement; try again',
                {'Retry-After': '1'},
            )
        try:
            yield self._cloud
        except CloudError as error:
            raise UnavailableError(str(error)) from error
        finally:
            self._slots.release()


def _connect(runtime: Runtime) -> Cloud:
    conf, db = runtime.conf, runtime.db
    session = open_session(conf)
    # Shorter than a client's own, so that the client hears the cause.
    session.timeout = conf.domains.timeout
    placement = Placement(session, conf)
    membership = Membership(db, placement, conf.domains.write_attempts)
    nova = NovaAggregates(session, conf)
    return Cloud(Lifecycle(db, placement, nova, membership), membership)
