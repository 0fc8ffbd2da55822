"""Steps of a host's fault that need a person."""

from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector.faults.fault import Fault, Note
from doctor.messages import Notice, Notices


def tell_operators(
    tx: Transaction, outbox: Outbox, fault: Fault, note: Note
) -> None:
    notice = Notice(
        type=f'doctor.host.{note.step}',
        resource_id=fault.host,
        fault_id=fault.told_as,
        traits={
            'host': fault.host,
            'instance_id': note.server_id,
            'detail': note.detail,
        },
    )
    outbox.send(tx, Notices(notices=[notice]))
