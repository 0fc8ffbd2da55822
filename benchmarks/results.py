"""The file of results, which keeps the latest run of each case."""

import dataclasses
import json
import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path

import kombu
import psutil
import sqlalchemy as sa

from benchmarks.figures import Figure
from tests.support import servers


def load(path):
    return json.loads(path.read_text()) if path.exists() else {}


def store(path, case, figures, run, seconds):
    results = load(path)
    results[case] = {
        'measured_at': datetime.now(UTC).isoformat(timespec='seconds'),
        'machine': machine(run.database),
        'small': run.small,
        'gap': run.gap,
        'seconds': round(seconds),
        'figures': [dataclasses.asdict(figure) for figure in figures],
    }
    text = json.dumps(results, indent=1)
    # A figure's values read better on one line than on hundreds.
    text = re.sub(r'\[[-\d\s.,]+\]', lambda m: ' '.join(m[0].split()), text)
    path.write_text(text + '\n')


def figures_of(result):
    return [Figure(**fields) for fields in result['figures']]


def machine(database):
    cpuinfo = Path('/proc/cpuinfo').read_text()
    model = re.search(r'model name\s*: (.*)', cpuinfo)
    memory = psutil.virtual_memory().total / 2**30
    return (
        f'{len(os.sched_getaffinity(0))} cores of '
        f'{model[1] if model else platform.machine()}, {memory:.0f} GiB; '
        f'{platform.freedesktop_os_release()["PRETTY_NAME"]}, '
        f'Python {platform.python_version()}, {_broker()}, '
        f'{_database(database)}'
    )


def _broker():
    url = servers.url_of('rabbitmq').replace('rabbit://', 'amqp://', 1)
    with kombu.Connection(url) as connection:
        server = connection.connection.server_properties
    return f'{server["product"]} {server["version"]}'


def _database(kind):
    engine = sa.create_engine(servers.url_of(kind), poolclass=sa.NullPool)
    with engine.connect() as connection:
        version = '.'.join(map(str, engine.dialect.server_version_info[:2]))
        if kind == 'postgresql':
            return f'PostgreSQL {version}'
        setting = 'innodb_flush_log_at_trx_commit'
        flushing = connection.scalar(sa.text(f'SELECT @@{setting}'))
    name = 'MariaDB' if engine.dialect.is_mariadb else 'MySQL'
    return f'{name} {version} with `{setting} = {flushing}`'
