"""The data plane of Neutron's ports."""

from typing import Literal

from doctor.client.connection import Connection, Json, quoted


class PortCalls(Connection):
    def port(self, port_id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/ports/{quoted(port_id)}')

    def set_data_plane(
        self,
        port_id: str,
        data_plane: Literal['down', 'up'],
        reason: str | None = None,
    ) -> Json:
        """For administrators. Doctor will not undo it."""
        path = f'/v1/ports/{quoted(port_id)}/data-plane'
        body = {'data_plane': data_plane, 'reason': reason}
        return self._call(self._api, 'PUT', path, json=body)
