"""The calls of `doctor verify`."""

from keystoneauth1 import exceptions

from doctor.client.connection import ClientError, Connection, Json, quoted

_LEAST_PATIENCE = 5  # seconds, as the door may have to ask Keystone


class DrillCalls(Connection):
    def start_drill(
        self,
        receiver: str,
        host: str | None = None,
        *,
        timeout: float = 10,
        dry_run: bool = False,
    ) -> Json:
        """One test webhook will go to `/drills/{id}` under that URL."""
        body = {'receiver': receiver, 'host': host}
        how = {'timeout': timeout, 'dry_run': dry_run}
        return self._call(
            self._monitor,
            'POST',
            '/v1/drills',
            json=body | how,
            timeout=max(timeout, _LEAST_PATIENCE),
        )

    def drill(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/drills/{quoted(id)}')

    def log_in(self) -> None:
        """So that no later call has to."""
        self._project_id()

    def monitor_url(self) -> str:
        try:
            return str(self._monitor.get_endpoint())
        except exceptions.ClientException as error:
            raise ClientError(str(error)) from error
