"""The two ways in which OpenStack writes a moment in UTC."""

from datetime import datetime


def zulu(moment: datetime) -> str:
    return f'{moment:%Y-%m-%dT%H:%M:%S}Z'


def naive(moment: datetime) -> str:
    return f'{moment:%Y-%m-%dT%H:%M:%S.%f}'
