"""`doctor-monitor` and the other services."""

import logging
import sys
from collections.abc import Iterable, Sequence

from oslo_config import cfg

from doctor.cmd import options, startup
from doctor.cmd.assembly import Assembly
from doctor.cmd.supervision import Supervisor
from doctor.core.runtime import tune_interpreter, until_signalled

LOG = logging.getLogger(__name__)


def serve(program: str, services: Iterable[str], argv: Sequence[str]) -> None:
    def load() -> cfg.ConfigOpts:
        return options.load(argv, program)

    with until_signalled():
        supervisor = Supervisor(program, lambda: startup.reload_logging(load))
        with startup.checked(program):
            conf = load()
            supervisor.await_database(conf)
            assembly = Assembly(conf, services)
            startup.set_up_logging(conf)
        with assembly.running():
            LOG.info('%s is ready', program)
            tune_interpreter()
            supervisor.watch(conf, assembly.runtime.health)


def api() -> None:
    serve('doctor-api', ['api'], sys.argv[1:])


def inspector() -> None:
    serve('doctor-inspector', ['inspector'], sys.argv[1:])


def maintenance() -> None:
    serve('doctor-maintenance', ['maintenance'], sys.argv[1:])


def monitor() -> None:
    serve('doctor-monitor', ['monitor'], sys.argv[1:])


def notifier() -> None:
    serve('doctor-notifier', ['notifier'], sys.argv[1:])


def provisioning() -> None:
    serve('doctor-provisioning', ['provisioning'], sys.argv[1:])
