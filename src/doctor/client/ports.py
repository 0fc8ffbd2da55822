"""The data plane of Neutron's ports."""

from typing import Literal

from doctor.client.connection import (
    Connection,
    Json,
    segment,
)


class PortCalls(Connection):
    def port(self, port_id: str) -> Json:
        return self._api.call('GET', f'/v1/ports/{segment("port", port_id)}')

    def set_data_plane(
        self,
        port_id: str,
        data_plane: Literal['down', 'up'],
        reason: str | None = None,
    ) -> Json:
        """For administrators. Doctor will not undo it."""
        path = f'/v1/ports/{segment("port", port_id)}/data-plane'
        body = {'data_plane': data_plane, 'reason': reason}
        return self._api.call('PUT', path, json=body)
