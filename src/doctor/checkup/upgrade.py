"""Whether this release can take over from the one that is running.

The schema may still be an older one, so each query names few columns.
"""

import contextlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import pydantic
import sqlalchemy as sa
from oslo_config import cfg
from oslo_policy import policy

import doctor.messages
from doctor.checkup import database, services
from doctor.checkup.finding import (
    Finding,
    Result,
    failed,
    misconfigured,
    ok,
    warning,
)
from doctor.checkup.hiding import Hider
from doctor.core import bus, migrations
from doctor.core.config import ConfigError
from doctor.core.database import Database, describe
from doctor.inspector.evacuation.record import UNSETTLED
from doctor.inspector.evacuation.tables import evacuations
from doctor.inspector.tables import faults
from doctor.maintenance.tables import sessions

_MESSAGES = {
    kind.type: kind
    for kind in vars(doctor.messages).values()
    if isinstance(kind, type)
    and issubclass(kind, bus.Message)
    and hasattr(kind, 'type')
}
_UNDER_WAY = [
    ('open fault(s)', faults, faults.c.open_key.is_not(None)),
    ('evacuation(s)', evacuations, evacuations.c.stage.in_(sorted(UNSETTLED))),
    ('maintenance session(s)', sessions, sessions.c.ended_at.is_(None)),
]


def run(
    conf: cfg.ConfigOpts,
    builders: services.Builders,
    rules: Collection[policy.RuleDefault],
) -> list[Finding]:
    findings = [_policy(conf, {rule.name for rule in rules}), *_stored(conf)]
    objections = services.check(conf, builders, findings)
    hide = Hider(conf).hide
    return [
        each._replace(detail=hide(each.detail))
        if each.result is Result.FAILED
        else each
        for each in (
            *(objections or [ok('configuration', 'every service takes it')]),
            *findings,
        )
    ]


def _policy(conf: cfg.ConfigOpts, known: Collection[str]) -> Finding:
    """An override of a rule that has been renamed would silently lapse."""
    check, enforcer = 'policy', policy.Enforcer(conf)
    try:
        enforcer.load_rules()
    except (ValueError, OSError) as error:
        problem = ConfigError('oslo_policy', 'policy_file', error)
        return misconfigured(check, problem)
    words = ' '.join(map(str, enforcer.file_rules.values()))
    named = words.translate(str.maketrans('()"', '   ')).split()
    if unused := sorted(
        name
        for name in enforcer.file_rules
        if name not in known and f'rule:{name}' not in named
    ):
        detail = f'this release has no rule {", ".join(unused)}'
        return warning(check, detail, 'rename or remove it in the policy file')
    return ok(check, f'{len(enforcer.file_rules)} rule(s) overridden')


def _stored(conf: cfg.ConfigOpts) -> Iterator[Finding]:
    try:
        db = Database(conf.database.connection, conf.database.timeout)
    except ConfigError as error:
        yield misconfigured(database.CHECK, error)
        return
    with contextlib.closing(db):
        try:
            yield (schema := _schema(db))
            if schema.result is not Result.FAILED:
                with db.read() as connection:
                    has = sa.inspect(connection).has_table
                    yield _messages(connection)
                    yield _under_way(connection, has)
        except sa.exc.DBAPIError as error:
            fix = 'start the server, or correct [database] connection'
            yield failed(database.CHECK, describe(error), fix)


def _schema(db: Database) -> Finding:
    check, (current, *older) = database.CHECK, migrations.versions()
    # To connect would create the file.
    exists = not db.is_sqlite or Path(db.engine.url.database or '').exists()
    found = migrations.version(db) if exists else None
    if found == current:
        return ok(check, f'it has the current schema {current}')
    if found is None:
        fix = 'correct [database] connection, or `doctor-manage db upgrade`'
        return failed(check, 'Doctor has never used it', fix)
    detail = f'the schema is at version {found}, not {current}'
    if found in older:
        return warning(check, detail, 'run `doctor-manage db upgrade`')
    return failed(check, detail, 'install the newer Doctor that made it')


def _messages(connection: sa.Connection) -> Finding:
    check, columns = 'messages', bus.messages.c
    waiting = sa.select(columns.type, columns.body).filter_by(claimed_at=None)
    count, unreadable = 0, set()
    for type, body in connection.execute(waiting):
        count += 1
        try:
            _MESSAGES[type].model_validate_json(body)
        except (KeyError, pydantic.ValidationError):
            unreadable.add(type)
    if unreadable:
        types = ', '.join(sorted(unreadable))
        detail = f'this release cannot read waiting messages: {types}'
        fix = 'run the release that sent them until it has taken them'
        return failed(check, detail, fix)
    return ok(check, f'{count} are waiting, and this release can read them')


def _under_way(
    connection: sa.Connection, has_table: Callable[[str], bool]
) -> Finding:
    check, busy = 'work under way', []
    for what, table, is_open in _UNDER_WAY:
        query = sa.select(sa.func.count()).select_from(table).where(is_open)
        if has_table(table.name) and (count := connection.scalar(query)):
            busy.append(f'{count} {what}')
    if not busy:
        return ok(check, 'none')
    fix = 'it rests while the services are stopped; wait if you can'
    return warning(check, ', '.join(busy), fix)
