"""The parts of `doctor-maintenance`, in the order in which they start."""

from dataclasses import replace

from doctor.core.database import Transaction
from doctor.core.runtime import Part, Runtime
from doctor.drivers.keystone import Keystone
from doctor.drivers.session import open_session
from doctor.maintenance import ledger, queries
from doctor.maintenance.command import Command
from doctor.maintenance.conductor import Conductor, Wake
from doctor.maintenance.purging import purger
from doctor.maintenance.steering import Steering
from doctor.maintenance.steps import Steps
from doctor.maintenance.uptime import Uptime
from doctor.messages import MAINTENANCE, HostSuspended, SessionChanged


def parts(runtime: Runtime) -> list[Part]:
    conf, login = runtime.conf, open_session(runtime.conf)

    def steering(wake: Wake, uptime: Uptime) -> Steering:
        command = Command(conf.maintenance.command, wake)
        steps = Steps(conf, login, command, uptime)
        return Steering(runtime, Keystone(login, conf), steps)

    conductor = Conductor(runtime, steering)

    def wake(tx: Transaction, message: SessionChanged | HostSuspended) -> None:
        tx.after_commit(lambda: conductor.wake(message.maintenance_session_id))

    def take_note(tx: Transaction, message: HostSuspended) -> None:
        _acknowledge(ledger.Ledger(runtime.outbox), tx, message)
        wake(tx, message)

    inbox = runtime.inbox(MAINTENANCE)
    inbox.on(SessionChanged, wake)
    inbox.on(HostSuspended, take_note)
    return [inbox, conductor, purger(runtime)]


def _acknowledge(
    sessions: ledger.Ledger, tx: Transaction, message: HostSuspended
) -> None:
    session = ledger.lock(tx, message.maintenance_session_id)
    window = queries.window(tx.connection, open_host=message.host)
    if session and window and window.suspension == message.suspension_id:
        suspended = replace(window, suspended=True)
        sessions.save_window(tx, session, window, suspended)
