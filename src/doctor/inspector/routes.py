"""The inspector's share of doctor-api."""

from doctor.core.http.auth import Keystone
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector.actions.api import ActionsApi
from doctor.inspector.api import InspectorApi
from doctor.inspector.bmcs.api import BmcsApi
from doctor.inspector.domains.api import DomainsApi
from doctor.inspector.links.api import PortsApi
from doctor.inspector.outside import Slots
from doctor.inspector.recovery.api import RecoveryApi
from doctor.inspector.rehearsal.api import RehearsalApi
from doctor.inspector.silences.api import SilencesApi


def routes(runtime: Runtime, keystone: Keystone) -> list[Route]:
    slots = Slots()
    return [
        *InspectorApi(runtime).routes(keystone),
        *BmcsApi(runtime.db, slots).routes(keystone),
        *DomainsApi(runtime, slots).routes(keystone),
        *PortsApi(runtime, slots).routes(keystone),
        *ActionsApi(runtime).routes(keystone),
        *RecoveryApi(runtime).routes(keystone),
        *RehearsalApi(runtime, slots).routes(keystone),
        *SilencesApi(runtime.db).routes(keystone),
    ]
