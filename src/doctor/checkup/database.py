"""Whether the database answers, and has today's schema."""

import contextlib
import os
from pathlib import Path

import sqlalchemy as sa
from oslo_config import cfg

from doctor.checkup.finding import Finding, failed, misconfigured, ok, warning
from doctor.core import migrations
from doctor.core.config import ConfigError
from doctor.core.database import Database, describe

CHECK = 'database'


def check(
    conf: cfg.ConfigOpts, stack: contextlib.ExitStack
) -> tuple[Finding, Database | None]:
    """The database comes too if it can be read, and `stack` closes it."""
    try:
        db = Database(conf.database.connection, conf.database.timeout)
    except ConfigError as error:
        return misconfigured(CHECK, error), None
    stack.callback(db.close)
    if db.is_sqlite and (finding := _check_file(db)):
        return finding, None
    try:
        found = migrations.version(db)
    except sa.exc.DBAPIError as error:
        fix = (
            'start the server, create the database and its user, or correct '
            '[database] connection'
        )
        return failed(CHECK, describe(error), fix), None
    if found == migrations.versions()[0]:
        name = db.engine.dialect.name
        return ok(CHECK, f'{name}, with the current schema {found}'), db
    return _other_schema(db, found), None


def _check_file(db: Database) -> Finding | None:
    """Before connecting, which would create it."""
    path = Path(db.engine.url.database or '').absolute()
    # SQLite keeps its log beside the file.
    for each in (path.parent, *([path] if os.path.exists(path) else [])):
        if not os.access(each, os.W_OK):
            fix = "give it to Doctor's user, or correct [database] connection"
            return failed(CHECK, f'{each} is missing or read-only', fix)
    if not path.exists():
        fix = '`doctor serve` creates it; otherwise set [database] connection'
        return warning(CHECK, f'there is no {path} yet', fix)
    return None


def _other_schema(db: Database, found: str | None) -> Finding:
    current, *older = migrations.versions()
    detail = f'the schema is at version {found or "none"}, not {current}'
    if found and found not in older:
        fix = 'install the newer Doctor that made this schema'
        return failed(CHECK, detail, fix)
    if db.is_sqlite:
        return warning(CHECK, detail, '`doctor serve` upgrades it')
    return failed(CHECK, detail, 'run `doctor-manage db upgrade`')
