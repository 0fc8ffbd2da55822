"""The command of the benchmarks. Its figures are not judged here."""

import subprocess
import sys
from pathlib import Path

from tests.support import servers


def test_a_case_is_measured_stored_and_shown_again(tmp_path):
    for needed in 'rabbitmq', 'mysql', 'postgresql':
        servers.url_of(needed)

    def benchmarks(*words):
        return subprocess.check_output(
            [sys.executable, '-m', 'benchmarks', *words, f'--results={file}'],
            cwd=Path(__file__).parents[2],
            text=True,
        )

    file = tmp_path / 'results.json'
    # The other cases would take the exchanges from tests that run meanwhile.
    measured = benchmarks('matching', '--small', '--rounds=3')

    rows = [line.split(' | ') for line in measured.splitlines()]
    (row,) = (row for row in rows if 'MariaDB, 200 alarms, ms' in row)
    assert 0 < float(row[2].replace(',', '')) <= float(row[3].replace(',', ''))
    assert row[4] == '3'
    assert benchmarks('--show', 'matching') == measured
