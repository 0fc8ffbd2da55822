"""The Python client of Doctor's own API."""

from doctor.client.client import API_TYPE, MONITOR_TYPE, Client, ClientError

__all__ = ['API_TYPE', 'MONITOR_TYPE', 'Client', 'ClientError']
