"""What clients ask before they begin."""

from typing import Any

import flask


def versions() -> dict[str, Any]:
    """List the versions of the alarm API."""
    link = {'rel': 'self', 'href': f'{flask.request.url_root}v2'}
    version = {'id': 'v2', 'status': 'stable', 'links': [link]}
    return {'versions': {'values': [version]}}


def capabilities() -> dict[str, dict[str, bool]]:
    """Say which kinds of query the alarm API has."""
    queries = {
        f'alarms:{subject}query:{kind}': True
        for subject in ('', 'history:')
        for kind in ('simple', 'complex')
    }
    storage = {'storage:production_ready': True}
    return {'api': queries, 'alarm_storage': storage}
