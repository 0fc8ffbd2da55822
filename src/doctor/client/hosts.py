"""Compute hosts, and their return after a fence."""

from doctor.client.connection import Connection, Json, host_path


class HostCalls(Connection):
    def hosts(self, *, limit: int | None = None) -> list[Json]:
        return self._api.collect('/v1/hosts', 'name', limit)

    def host(self, name: str) -> Json:
        return self._api.call('GET', host_path(name))

    def enrol(self, host: str, serial: str | None = None) -> Json:
        """Trust the serial number that the host's BMC gives now."""
        path = f'{host_path(host)}/enrol'
        return self._api.call('POST', path, json={'serial': serial})

    def power_on(self, host: str, reason: str | None = None) -> Json:
        """Returns the host's fault, whose timeline shows how it goes."""
        path = f'{host_path(host)}/power-on'
        return self._api.call('POST', path, json={'reason': reason})

    def take_back(self, host: str, reason: str | None = None) -> Json:
        """Returns the host's fault."""
        path = f'{host_path(host)}/take-back'
        return self._api.call('POST', path, json={'reason': reason})
