"""Reproduce the figures of docs/performance.md, on an otherwise idle machine.

It uses the tests' RabbitMQ and databases; see docs/contributing.md.
"""

import argparse
import logging
import sys
import time
from pathlib import Path

import pytest

from benchmarks import figures, plot, results
from benchmarks.cases import peers
from benchmarks.catalogue import CASES, GROUPS
from benchmarks.stage import Run

ROOT = Path(__file__).parent.parent


def parse():
    listing = [
        f'  {name:13}{case.rounds:>5}  {case.measure.__doc__.splitlines()[0]}'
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
    add(
        '--plot',
        type=Path,
        default=ROOT / 'docs/latency.svg',
        metavar='FILE',
        help='where the peers are drawn (default: docs/latency.svg)',
    )
    add(
        '--show',
        action='store_true',
        help='measure nothing; print and draw the stored results',
    )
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
    measured = case.measure(run)
    seconds = time.monotonic() - start
    results.store(args.results, name, measured, run, seconds)
    print(f'{name}: done in {seconds:.0f} s', file=sys.stderr)


def show(args):
    stored = results.load(args.results)
    chosen = {name: stored[name] for name in args.cases if name in stored}
    by_case = {name: results.figures_of(r) for name, r in chosen.items()}
    for group, names in GROUPS.items():
        if its := {name: by_case[name] for name in names if name in by_case}:
            print(f'## {group.capitalize()}\n\n{figures.table(its)}\n')
    for machine in sorted({result['machine'] for result in chosen.values()}):
        print(f'Measured on {machine}.')
    if small := [name for name, result in chosen.items() if result['small']]:
        print(f'With --small, so no target applies: {", ".join(small)}.')
    if times := [f'{name} {r["seconds"]}' for name, r in chosen.items()]:
        print(f'Seconds for each case: {", ".join(times)}.')
    if lacking := [name for name in args.cases if name not in stored]:
        print(f'No results yet: {", ".join(lacking)}.')
    if 'peers' in chosen and 'peers' not in small:
        plot.draw(peers.medians(by_case['peers']), args.plot)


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
