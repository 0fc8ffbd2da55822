"""How many alarms a project and a user may have."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pydantic
import sqlalchemy as sa
from oslo_config import cfg

from doctor.core.database import Database, Transaction
from doctor.core.http import inputs
from doctor.core.http.auth import Caller
from doctor.core.http.errors import ForbiddenError
from doctor.notifier import policy, projects, tables
from doctor.notifier.tables import ANY_RESOURCE, alarms

_UNLIMITED = -1


class Quota(inputs.Input):
    resource: Literal['alarms']
    limit: int = pydantic.Field(ge=_UNLIMITED, lt=2**31)


class Quotas(inputs.Input):
    project_id: Annotated[inputs.Name, pydantic.Field(min_length=1)]
    quotas: list[Quota] = pydantic.Field([], max_length=1)


class WhoseQuotas(inputs.Input):
    project_id: inputs.Name | None = None


class QuotasApi:
    def __init__(self, db: Database, conf: cfg.ConfigOpts) -> None:
        self._db = db
        self._default: int = conf.api.project_alarm_quota

    def show(self, caller: Caller, query: WhoseQuotas) -> Quotas:
        """Show a project's quota of alarms."""
        project_id = query.project_id or caller.project_id
        caller.require(policy.SHOW_QUOTAS, project_id)
        return self._read(project_id)

    def set(self, caller: Caller, body: Quotas) -> Quotas:
        """Set a project's quota of alarms; -1 is no limit."""
        caller.require(policy.SET_QUOTAS, body.project_id)
        if body.quotas:
            self._write(body.project_id, body.quotas[0].limit)
        return self._read(body.project_id)

    def unset(self, caller: Caller, project_id: str) -> None:
        """Return a project's quota to the default."""
        caller.require(policy.DELETE_QUOTAS, project_id)
        update = tables.projects.update().filter_by(project_id=project_id)
        self._db.write(lambda tx: tx.changes(update, quota=None))

    def _read(self, project_id: str) -> Quotas:
        query = sa.select(tables.projects.c.quota)
        with self._db.read() as connection:
            own = connection.scalar(query.filter_by(project_id=project_id))
        limit = self._default if own is None else own
        quota = Quota(resource='alarms', limit=limit)
        return Quotas(project_id=project_id, quotas=[quota])

    def _write(self, project_id: str, limit: int) -> None:
        self._db.write(lambda tx: projects.lock(tx, project_id, quota=limit))


def require_room(
    tx: Transaction,
    conf: cfg.ConfigOpts,
    new: Mapping[str, Any],
    old: Mapping[str, Any],
) -> None:
    """Refuse an alarm that would join a group which is already full."""
    own = projects.lock(tx, new['project_id']).quota
    of_project = {'project_id': new['project_id']}
    is_wide = new['resource_key'] == ANY_RESOURCE
    for limit, group, name in (
        (
            conf.api.project_alarm_quota if own is None else own,
            of_project,
            "the project's alarms",
        ),
        (
            conf.api.user_alarm_quota,
            {'user_id': new['user_id']},
            "the user's alarms",
        ),
        (
            conf.api.project_wide_alarm_quota,
            of_project | {'resource_key': ANY_RESOURCE},
            "the project's alarms that name no resource",
        ),
        (
            _UNLIMITED if is_wide else conf.api.resource_alarm_quota,
            of_project | {'resource_key': new['resource_key']},
            "the project's alarms on one resource",
        ),
    ):
        joins = _is_in(new, group) and not _is_in(old, group)
        if limit == _UNLIMITED or not joins:
            continue
        count = sa.select(sa.func.count()).select_from(alarms)
        if tx.execute(count.filter_by(**group)).scalar_one() >= limit:
            raise ForbiddenError(
                f'Alarm quota exceeded: {name} are limited to {limit}'
            )


def _is_in(alarm: Mapping[str, Any], group: Mapping[str, str]) -> bool:
    return all(alarm.get(key) == value for key, value in group.items())
