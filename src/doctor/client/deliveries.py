"""Webhooks: their deliveries, tests and signing secret."""

from typing import Literal

from doctor.client.connection import Connection, Json, segment
from doctor.client.errors import ClientError, not_found


class DeliveryCalls(Connection):
    def deliveries(
        self,
        *,
        alarm_id: str | None = None,
        resource_id: str | None = None,
        fault_id: str | None = None,
        state: str | None = None,
        all_projects: bool = False,
        limit: int | None = None,
    ) -> list[Json]:
        return self._api.collect(
            '/v1/deliveries',
            'id',
            limit,
            alarm_id=alarm_id,
            resource_id=resource_id,
            fault_id=fault_id,
            state=state,
            all_projects=all_projects,
        )

    def delivery(self, id: str) -> Json:
        return self._api.call(
            'GET', f'/v1/deliveries/{segment("delivery", id)}'
        )

    def replay(self, delivery_id: str) -> Json:
        """Queue a finished delivery again, with the same id."""
        path = f'/v1/deliveries/{segment("delivery", delivery_id)}/replay'
        return self._api.call('POST', path)

    def send_test(
        self, alarm_id: str, action: Literal['alarm', 'ok'] = 'alarm'
    ) -> list[Json]:
        """Queue a test for each of the alarm's actions of one kind."""
        path = f'/v1/alarms/{segment("alarm", alarm_id)}/test'
        reply = self._api.call('POST', path, json={'action': action})
        return list(reply['deliveries'])

    def find_alarm(self, id_or_name: str) -> Json:
        """Alarms are otherwise left to Aodh's client."""
        keys = ('alarm_id', 'name')
        either = {'or': [{'=': {key: id_or_name}} for key in keys]}
        query = {'filter': either, 'limit': 2}
        found = self._api.request('POST', '/v2/query/alarms', list, json=query)
        if len(found) == 1:
            return dict(found[0])
        if found:
            raise ClientError(
                f'several alarms are called {id_or_name!r}; use an id from '
                '`openstack alarm list`'
            )
        raise not_found('alarm', id_or_name)

    def signing_secret(self) -> Json:
        return self._api.call('GET', '/v1/signing-secret')

    def rotate_signing_secret(self, overlap: int | None = None) -> Json:
        """The old secret signs too for `overlap` seconds, by default a day."""
        body = {} if overlap is None else {'overlap': overlap}
        path = '/v1/signing-secret/rotate'
        return self._api.call('POST', path, json=body)
