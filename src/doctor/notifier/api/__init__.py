"""Aodh's API for event alarms, and Doctor's own for their deliveries.

Begin at `routes`. Every route finds its rows through `access`. An alarm is
read by `forms` and `rule`, let in by `admission`, and stored by `edits`.
"""

from typing import Any

from doctor.core.http.auth import Keystone
from doctor.core.http.errors import ApiError
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.notifier.api import discovery
from doctor.notifier.api.alarms import AlarmsApi
from doctor.notifier.api.deliveries import DeliveriesApi
from doctor.notifier.api.drills import DrillsApi
from doctor.notifier.api.lists import ListsApi
from doctor.notifier.api.quotas import QuotasApi
from doctor.notifier.api.secret import SecretApi


def routes(runtime: Runtime, keystone: Keystone) -> list[Route]:
    db, conf, caller = runtime.db, runtime.conf, keystone.identify
    alarms, lists = AlarmsApi(db, conf), ListsApi(db)
    quotas, secret = QuotasApi(db, conf), SecretApi(db)
    deliveries, drills = DeliveriesApi(db), DrillsApi(db)
    alarm, delivery = '/alarms/<alarm_id>', '/v1/deliveries/<delivery_id>'
    return [
        Route('GET', '/', discovery.versions),
        Route('GET', '/v2/capabilities', discovery.capabilities, caller),
        Route('POST', '/v2/alarms', alarms.create, caller, 201),
        Route('GET', f'/v2{alarm}', alarms.show, caller),
        Route('PUT', f'/v2{alarm}', alarms.replace, caller),
        Route('DELETE', f'/v2{alarm}', alarms.delete, caller, 204),
        Route('GET', f'/v2{alarm}/state', alarms.show_state, caller),
        Route('PUT', f'/v2{alarm}/state', alarms.set_state, caller),
        Route('GET', '/v2/alarms', lists.alarms, caller),
        Route('GET', f'/v2{alarm}/history', lists.history, caller),
        Route('POST', '/v2/query/alarms', lists.search_alarms, caller),
        Route(
            'POST', '/v2/query/alarms/history', lists.search_history, caller
        ),
        Route('GET', '/v2/quotas', quotas.show, caller),
        Route('POST', '/v2/quotas', quotas.set, caller, 201),
        Route('DELETE', '/v2/quotas/<project_id>', quotas.unset, caller, 204),
        Route('GET', '/v1/deliveries', deliveries.index, caller),
        Route('GET', delivery, deliveries.show, caller),
        Route('POST', f'{delivery}/replay', deliveries.replay, caller, 202),
        Route('POST', f'/v1{alarm}/test', deliveries.test, caller, 202),
        Route('GET', '/v1/drills/<drill_id>', drills.show, caller),
        Route('GET', '/v1/signing-secret', secret.show, caller),
        Route('POST', '/v1/signing-secret/rotate', secret.rotate, caller),
    ]


def as_aodh_error(error: ApiError) -> dict[str, Any]:
    side = 'Client' if error.status < 500 else 'Server'
    message = {'faultcode': side, 'faultstring': str(error), 'debuginfo': None}
    return {'error_message': message}
