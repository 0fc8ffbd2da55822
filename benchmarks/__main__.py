"""Reproduce the figures of docs/performance.md, on an otherwise idle machine.

It uses the tests' RabbitMQ and databases; see docs/contributing.md.
"""

import argparse
import logging
import sys
import time
from pathlib import Path

import pytest

from benchmarks import figures, results
from benchmarks.catalogue import CASES, GROUPS
from benchmarks.stage import Run

ROOT = Path(__file__).parent.parent


def parse():
    listing = [
        f'  {name:13}{case.rounds:>4}  {case.measure.__doc__.splitlines()[0]}'
        for name, case in CASES.items()
    ]
    groups = [f'  {name:13}{" ".join(its)}' for name, its in GROUPS.items()]
    parser = argparse.ArgumentParser(
        prog='python -m benchmarks',
        description=__doc__,
        epilog='\n'.join(
            ['cases, and their rounds:', *listing, '', 'groups:', *groups]
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add('cases', nargs='*', metavar='CASE', help='or a group; default: all')
    add('--rounds', type=positive, help="in place of each case's own")
    add(
        '--gap',
        type=float,
        default=0.4,
        metavar='SECONDS',
        help='the mean quiet before each fault (default: %(default)s)',
    )
    add('--database', choices=['mysql', 'postgresql'], default='mysql')
    add('--small', action='store_true', help='tiny clouds, to try a case out')
    add(
        '--results',
        type=Path,
        default=ROOT / 'benchmarks/results.json',
        metavar='FILE',
        help='updated after each case (default: benchmarks/results.json)',
    )
    add('--show', action='store_true', help='only print the stored results')
    args = parser.parse_args()
    asked = [name.lower() for name in args.cases or CASES]
    names = [each for name in asked for each in GROUPS.get(name, [name])]
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f'no case is called {unknown[0]!r}; --help lists them')
    args.cases = list(dict.fromkeys(names))
    return args


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError('must be 1 or more')
    return int(text)


def measure(name, args):
    case, start = CASES[name], time.monotonic()
    run = Run(args.rounds or case.rounds, args.gap, args.database, args.small)
    results.store(args.results, name, case.measure(run), run)
    print(f'{name}: done in {time.monotonic() - start:.0f} s', file=sys.stderr)


def show(args):
    stored = results.load(args.results)
    chosen = {name: stored[name] for name in args.cases if name in stored}
    by_case = {name: results.figures_of(r) for name, r in chosen.items()}
    print(figures.table(by_case))
    for machine in sorted({result['machine'] for result in chosen.values()}):
        print(f'\nMeasured on {machine}.')
    if small := [name for name, result in chosen.items() if result['small']]:
        print(f'\nWith --small, so no target applies: {", ".join(small)}.')


def main():
    args = parse()
    logging.basicConfig(level=logging.ERROR)  # oslo warns at each connection
    failed = []
    for name in [] if args.show else args.cases:
        try:
            measure(name, args)
        except pytest.skip.Exception as lacking:
            print(f'{name}: cannot run: {lacking}', file=sys.stderr)
            failed.append(name)
        except Exception:  # the other cases are still worth their time
            sys.excepthook(*sys.exc_info())
            failed.append(name)
    args.cases = [name for name in args.cases if name not in failed]
    show(args)
    return f'Not measured: {", ".join(failed)}' if failed else 0


if __name__ == '__main__':
    sys.exit(main())
