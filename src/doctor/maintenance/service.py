"""The parts of `doctor-maintenance`, in the order in which they start."""

from dataclasses import replace

from doctor.core.database import Transaction
from doctor.core.runtime import Part, Runtime
from doctor.drivers.keystone import Keystone
from doctor.drivers.session import open_session
from doctor.maintenance import queries, store
from doctor.maintenance.purging import purger
from doctor.maintenance.reconciling.command import Command
from doctor.maintenance.reconciling.dispatcher import Dispatcher, Wake
from doctor.maintenance.reconciling.steering import Steering
from doctor.maintenance.reconciling.steps import Steps
from doctor.maintenance.reconciling.uptime import Uptime
from doctor.messages import MAINTENANCE, HostSuspended, SessionChanged


def parts(runtime: Runtime) -> list[Part]:
    conf, login = runtime.conf, open_session(runtime.conf)

    def steering(wake: Wake, uptime: Uptime) -> Steering:
        command = Command(conf.maintenance.command, wake)
        steps = Steps(conf, login, command, uptime)
        return Steering(runtime, Keystone(login, conf), steps)

    dispatcher = Dispatcher(runtime, steering)

    def wake(tx: Transaction, message: SessionChanged | HostSuspended) -> None:
        tx.after_commit(
            lambda: dispatcher.wake(message.maintenance_session_id)
        )

    def take_note(tx: Transaction, message: HostSuspended) -> None:
        _acknowledge(runtime, tx, message)
        wake(tx, message)

    inbox = runtime.inbox(MAINTENANCE)
    inbox.on(SessionChanged, wake)
    inbox.on(HostSuspended, take_note)
    return [inbox, dispatcher, purger(runtime)]


def _acknowledge(
    runtime: Runtime, tx: Transaction, message: HostSuspended
) -> None:
    session = store.lock(tx, message.maintenance_session_id)
    window = queries.window(tx.connection, open_host=message.host)
    if session and window and window.suspension == message.suspension_id:
        suspended = replace(window, suspended=True)
        store.Store(runtime.outbox).save_window(tx, session, window, suspended)
