"""The secret with which a project's webhooks are signed."""

from datetime import datetime
from typing import Any

import flask
import pydantic

from doctor.core import clock
from doctor.core.clock import DAY
from doctor.core.database import Database, Transaction
from doctor.core.http import inputs
from doctor.core.http.auth import Caller
from doctor.notifier import policy, projects
from doctor.notifier.sending import signing


class Rotation(inputs.Input):
    overlap: int = pydantic.Field(
        DAY,
        ge=0,
        le=30 * DAY,
        description='Seconds for which the old secret signs too.',
    )


class Secret(pydantic.BaseModel):
    project_id: str
    secret: str
    old_secret_until: datetime | None


class SecretApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def show(self, caller: Caller) -> Secret:
        """Show the signing secret of the caller's project."""
        caller.require(policy.SHOW_SECRET)
        return _view(
            self._db.write(lambda tx: projects.lock(tx, caller.project_id))
        )

    def rotate(self, caller: Caller, body: Rotation) -> Secret:
        """Replace the signing secret of the caller's project."""
        caller.require(policy.ROTATE_SECRET)

        def work(tx: Transaction) -> Any:
            old = projects.lock(tx, caller.project_id).secret
            until = clock.after(body.overlap)
            keys = signing.Keys(signing.new_secret(), old, until)
            return projects.lock(tx, caller.project_id, **keys._asdict())

        return _view(self._db.write(work))


def _view(project: Any) -> Secret:
    @flask.after_this_request
    def forbid_caching(response: flask.Response) -> flask.Response:
        response.cache_control.no_store = True
        return response

    overlapping = len(projects.keys_of(project).valid_at(clock.now())) > 1
    return Secret(
        project_id=project.project_id,
        secret=project.secret,
        old_secret_until=project.old_secret_until if overlapping else None,
    )
