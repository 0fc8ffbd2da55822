"""The Python client of Doctor's own API."""

from doctor.client.client import Client
from doctor.client.connection import API_TYPE, MONITOR_TYPE
from doctor.client.errors import ClientError

__all__ = ['API_TYPE', 'MONITOR_TYPE', 'Client', 'ClientError']
