"""As much of Masakari's API as openstacksdk needs to send a notification."""

import flask
import pydantic

from doctor.monitor.verdicts import Outcome

ROOT = '/instance-ha'


class VersionLink(pydantic.BaseModel):
    rel: str = 'self'
    href: str


class Version(pydantic.BaseModel):
    id: str = 'v1.0'
    status: str = 'CURRENT'
    version: str = '1.3'
    min_version: str = '1.0'
    links: list[VersionLink]


class Versions(pydantic.BaseModel):
    versions: list[Version]


class OneVersion(pydantic.BaseModel):
    version: Version


class Notification(pydantic.BaseModel):
    notification_uuid: str
    status: str = 'new'
    host: str | None
    outcome: Outcome
    detail: str


class Accepted(pydantic.BaseModel):
    notification: Notification


def versions() -> Versions:
    """List the versions of Masakari's API."""
    return Versions(versions=[version().version])


def version() -> OneVersion:
    """Show the one version of Masakari's API."""
    href = f'{flask.request.root_url.rstrip("/")}{ROOT}/v1/'
    return OneVersion(version=Version(links=[VersionLink(href=href)]))
