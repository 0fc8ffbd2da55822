"""`doctor-manage db purge`."""

import argparse
import time
from datetime import datetime, timedelta
from typing import Any

from oslo_config import cfg

import doctor.inspector.purging
import doctor.maintenance.purging
import doctor.monitor.purging
import doctor.notifier.purging
from doctor.cmd.moments import moment_before
from doctor.core import clock, migrations
from doctor.core.database import Database
from doctor.core.purging import PAUSE, Purge

# Late and repeated news is recognised by the records of what it repeats.
_ALWAYS_KEPT = timedelta(hours=1)


def purges(conf: cfg.ConfigOpts) -> list[Purge]:
    window = conf.inspector.quarantine_window
    return [
        *doctor.inspector.purging.purges(clock.after(-window)),
        doctor.monitor.purging.REPORTS,
        doctor.notifier.purging.DELIVERIES,
        doctor.notifier.purging.HISTORY,
        doctor.maintenance.purging.SESSIONS,
    ]


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--before',
        '--older-than',
        required=True,
        nargs='+',  # it need not be quoted
        action=_Moment,
        metavar='WHEN',
        help='an age, as 90d or "6 months", or a date, as 2026-01-31 (UTC)',
    )
    parser.add_argument(
        '--dry-run', action='store_true', help='count, and delete nothing'
    )


def run(db: Database, conf: cfg.ConfigOpts) -> None:
    migrations.require_current(db)
    args = conf.command
    before = min(args.before, clock.now() - _ALWAYS_KEPT)
    if before != args.before:
        print('What ended in the last hour is always kept.')
    verb = 'Would purge' if args.dry_run else 'Purging'
    print(f'{verb} what ended before {before:%Y-%m-%d %H:%M:%S} UTC:')
    for purge in purges(conf):
        if args.dry_run:
            count = purge.count(db, before)
        else:
            count = _exhaust(purge, db, before)
        print(f'{count:>9} {purge.what}', flush=True)


def _exhaust(purge: Purge, db: Database, before: datetime) -> int:
    total = 0
    while (gone := purge.step(db, before)) is not None:
        total += gone
        time.sleep(PAUSE)
    return total


class _Moment(argparse.Action):
    def __call__(
        self, parser: Any, namespace: Any, words: Any, option: Any = None
    ) -> None:
        try:
            moment = moment_before(' '.join(words), clock.now())
        except ValueError as error:
            raise argparse.ArgumentError(self, str(error)) from None
        setattr(namespace, self.dest, moment)
