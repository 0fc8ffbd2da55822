"""Posting profiles to a database of test results: OPNFV's TestAPI."""

import importlib.metadata
import socket
import textwrap
import urllib.parse
from collections.abc import Mapping, Sequence
from datetime import timedelta

import requests

from doctor.client.connection import Json
from doctor.profiler import documents
from doctor.profiler.errors import ProfileError
from doctor.profiler.model import Profile

FIELDS = (
    'pod_name',
    'project_name',
    'case_name',
    'installer',
    'version',
    'scenario',
    'build_tag',
)
_TIMEOUT = 30


def field(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition('='))
    name = name.lower().replace('-', '_')
    if name not in FIELDS or not (equals and value):
        raise ValueError(f'write NAME=VALUE, with one of {", ".join(FIELDS)}')
    return name, value


def passes(profile: Profile, limit: float) -> bool:
    """All its alarms are known to have arrived within `limit` seconds."""
    reach = profile.alarms
    if not (reach and reach.complete):
        return False
    return max(reach.last_ms, 0) + profile.doubt_ms <= 1000 * limit


def result(
    profiles: Sequence[Profile], limit: float, fields: Mapping[str, str]
) -> Json:
    ends = (
        p.zero + timedelta(milliseconds=p.alarms.last_ms if p.alarms else 0)
        for p in profiles
    )
    passed = all(passes(profile, limit) for profile in profiles)
    return {
        **dict.fromkeys(FIELDS),
        'pod_name': socket.gethostname(),
        'project_name': 'doctor',
        'case_name': 'doctor-notification',
        'version': importlib.metadata.version('nfv-doctor'),
        **fields,
        # TestAPI compares these as text.
        'start_date': f'{min(profile.zero for profile in profiles):%F %T}',
        'stop_date': f'{max(ends):%F %T}',
        'criteria': 'PASS' if passed else 'FAIL',
        'details': {'limit_ms': 1000 * limit}
        | documents.all_as_json(profiles),
    }


def post(url: str, body: Json, token: str | None = None) -> None:
    where = urllib.parse.urlsplit(url).netloc.rpartition('@')[2]
    try:
        response = requests.post(
            url,
            json=body,
            headers={'X-Auth-Token': token} if token else {},
            timeout=_TIMEOUT,
            allow_redirects=False,  # a GET would follow, and seem to work
        )
    except requests.RequestException as error:
        # Its text may have the token, or a password from the URL.
        problem = f'{where} was not reached ({type(error).__name__})'
        raise ProfileError(f'the result is not stored: {problem}') from None
    if not 200 <= response.status_code < 300:
        # TestAPI has the cause of a refusal in its status line.
        said = textwrap.shorten(f'{response.reason} {response.text}', 300)
        raise ProfileError(
            f'the result is not stored: {where} answered '
            f'{response.status_code} {said}'
        )
