"""The parts of `doctor-notifier`, in the order in which they start."""

from doctor.core.runtime import Part, Runtime
from doctor.messages import NOTIFIER, ServersCleared, ServersFailed
from doctor.notifier.courier import Courier
from doctor.notifier.evaluator import Evaluator


def parts(runtime: Runtime) -> list[Part]:
    courier = Courier(runtime)
    evaluator = Evaluator(courier)
    inbox = runtime.inbox(NOTIFIER)
    inbox.on(ServersFailed, evaluator.servers_failed)
    inbox.on(ServersCleared, evaluator.servers_cleared)
    return [courier, inbox]
