"""The calls of `doctor verify`."""

from doctor.client.connection import (
    Connection,
    Json,
    segment,
)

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
        return self._monitor.call(
            'POST',
            '/v1/drills',
            json=body | how,
            timeout=max(timeout, _LEAST_PATIENCE),
        )

    def drill(self, id: str) -> Json:
        return self._api.call('GET', f'/v1/drills/{segment("drill", id)}')

    def log_in(self) -> None:
        """So that no later call has to."""
        self._api.project_id()

    def monitor_url(self) -> str:
        return self._monitor.url()
