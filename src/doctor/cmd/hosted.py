"""A door in a process that belongs to a WSGI server."""

import atexit
import contextlib
import logging
import os
import re
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import sqlalchemy as sa
import werkzeug

from doctor.cmd import assembly, options, startup
from doctor.core import migrations
from doctor.core.config import ConfigError
from doctor.core.heartbeats import Heartbeat
from doctor.core.http import errors
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime, running

LOG = logging.getLogger(__name__)

FILES_VARIABLE = 'OS_DOCTOR_CONFIG_FILES'


class HostedDoor:
    """Checks the configuration when made, and opens at the first request.

    A server may load it before it forks, and no thread or connection would
    survive that.
    """

    def __init__(self, service: str) -> None:
        self._service = service
        self._build = assembly.DOORS[service]
        self._lock = threading.Lock()
        self._app: WSGIApplication | None = None
        program = f'doctor-{service}'
        files = re.split('[;,]', os.environ.get(FILES_VARIABLE, ''))
        argv = [f'--config-file={f.strip()}' for f in files if f.strip()]
        with startup.checked(program):
            self._conf = options.load(argv, program)
            trial = Runtime(self._conf)
            assembly.require_shared_infrastructure(trial)
            self._build(trial)
            assembly.check_accounts(self._conf)
            startup.set_up_logging(self._conf)
        if service == 'monitor' and self._conf.probes.network:
            LOG.warning('[probes] are run only by doctor-monitor, not here')

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        return (self._app or self._open())(environ, start_response)

    def _open(self) -> WSGIApplication:
        # Not one after another: each might wait out the database's timeout.
        runtime = Runtime(self._conf)
        try:
            migrations.require_current(runtime.db)
        except ConfigError as error:
            LOG.error('%s', error)
            return _unavailable("the database's schema is not this Doctor's")
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            log_failure('Opening the door', error)
            return _unavailable('the database is unavailable; try again')
        finally:
            runtime.db.close()
        with self._lock, contextlib.ExitStack() as stack:
            if self._app is None:
                door = self._build(runtime)
                heartbeat = Heartbeat(runtime, self._service)
                stack.enter_context(running([runtime, *door.parts, heartbeat]))
                atexit.register(stack.pop_all().close)
                self._app = door.app
            return self._app


def _unavailable(detail: str) -> WSGIApplication:
    problem = errors.Problem.of(errors.UnavailableError(detail))
    return werkzeug.Response(
        errors.Problems(errors=[problem]).model_dump_json(),
        problem.status,
        {'Retry-After': '1'},
        mimetype='application/json',
    )
