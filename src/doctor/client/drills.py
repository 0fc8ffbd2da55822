"""The calls of `doctor verify`."""

from doctor.client.connection import Connection, Json, quoted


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
        return self._call(self._monitor, 'POST', '/v1/drills', json=body | how)

    def drill(self, id: str) -> Json:
        return self._call(self._api, 'GET', f'/v1/drills/{quoted(id)}')
