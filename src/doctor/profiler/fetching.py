"""The report that opened a fault, which has the monitor's own time."""

import functools
from collections.abc import Sequence
from datetime import datetime
from http import HTTPStatus

from doctor.client import Client, ClientError
from doctor.client.connection import Json

# Reports can only be listed from the newest. The last is how far to look.
_DEPTHS = 100, 5000


def first_report(client: Client, fault: Json) -> Json | None:
    """None if it is purged, too far back, or not for this user to read."""
    return first_reports(client, [fault])[0]


def first_reports(client: Client, faults: Sequence[Json]) -> list[Json | None]:
    listed = functools.cache(client.reports)

    def find(fault: Json) -> Json | None:
        opened_at = datetime.fromisoformat(fault['opened_at'])
        host = None if fault['part_of'] else fault['host']
        for depth in _DEPTHS:
            reports = listed(host=host, limit=depth)
            for report in reports:
                received_at = datetime.fromisoformat(report['received_at'])
                if received_at <= opened_at:
                    return report if received_at == opened_at else None
            if len(reports) < depth:
                break
        return None

    try:
        return [find(fault) for fault in faults]
    except ClientError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        return [None] * len(faults)
