"""Bringing a database to today's schema, with Alembic."""

from pathlib import Path

import alembic.command
import alembic.config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from doctor.core.config import ConfigError
from doctor.core.database import Database, Transaction


def upgrade(db: Database, to: str = 'head') -> None:
    def run(tx: Transaction) -> None:
        config = _config()
        config.attributes['connection'] = tx.connection
        alembic.command.upgrade(config, to)

    db.write(run)


def version(db: Database) -> str | None:
    with db.read() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def versions() -> list[str]:
    """All that this Doctor knows, newest first."""
    scripts = ScriptDirectory.from_config(_config()).walk_revisions()
    return [script.revision for script in scripts]


def require_current(db: Database) -> None:
    wanted = versions()[0]
    if (found := version(db)) != wanted:
        raise ConfigError(
            'database',
            'connection',
            f'the schema is at version {found or "none"}, not {wanted}; '
            'run `doctor-manage db upgrade`',
        )


def _config() -> alembic.config.Config:
    config = alembic.config.Config()
    folder = str(Path(__file__).parent).replace('%', '%%')
    config.set_main_option('script_location', folder)
    return config
