"""Doctor's own services."""

from doctor.client.connection import Connection, Json


class ServiceCalls(Connection):
    def services(self) -> list[Json]:
        """Each replica, with the `state` that its heartbeat gives."""
        return list(self._api.call('GET', '/v1/services')['services'])
