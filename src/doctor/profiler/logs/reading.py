"""The lines of log files that are checkpoints."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import IO, Any

from doctor.profiler import times
from doctor.profiler.checkpoints import Mark, Point
from doctor.profiler.errors import ProfileError
from doctor.profiler.logs import wrappings
from doctor.profiler.logs.patterns import Pattern

STDIN = '-'
MAX_LINES = 500_000
_LONGEST_LINE = 1 << 16
_OPENERS: dict[str, Callable[..., IO[Any]]] = {
    '.gz': gzip.open,
    '.bz2': bz2.open,
    '.xz': lzma.open,
}
_REQUEST = re.compile(r'req-[\da-f-]{36}')


@dataclass(frozen=True)
class Log:
    path: str
    zone: tzinfo = UTC  # of the times that name none
    ahead: timedelta = timedelta()  # of the true time


@dataclass(frozen=True, eq=False)
class Line:
    mark: Mark
    rank: int  # of its pattern
    tentative: bool
    host: str | None = None
    server: str | None = None
    event: str | None = None
    alarm: str | None = None
    request: str | None = None

    @property
    def point(self) -> Point:
        return self.mark.point

    @property
    def at(self) -> datetime:
        return self.mark.at


@dataclass
class Findings:
    lines: list[Line] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # Where each line was first seen, by its hash: a log may be a copy.
    first_seen_in: dict[int, str] = field(default_factory=dict)


def files_in(paths: Sequence[str]) -> list[str]:
    """A folder stands for the logs in it, rotated ones included."""
    files: dict[Path, str] = {}
    for path in paths:
        found = [Path(path)]
        if path != STDIN and found[0].is_dir():
            found = sorted(filter(Path.is_file, found[0].rglob('*.log*')))
            if not found:
                raise ProfileError(f'{path} has no *.log* in it')
        files |= {file.resolve(): str(file) for file in found}
    return list(files.values())


def read(logs: Sequence[Log], patterns: Sequence[Pattern]) -> Findings:
    findings = Findings()
    for log in logs:
        try:
            _read(log, patterns, findings)
        except EOFError:  # it may be being compressed just now
            findings.remarks.append(f'{log.path} is cut short.')
        except (OSError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, 'strerror', None) or error
            raise ProfileError(f'cannot read {log.path}: {cause}') from None
    return findings


def _read(log: Log, patterns: Sequence[Pattern], findings: Findings) -> None:
    written = datetime.now(UTC)
    if log.path != STDIN:
        written = datetime.fromtimestamp(Path(log.path).stat().st_mtime, UTC)
    undated, is_binary, known = [], False, len(findings.first_seen_in)
    for number, text in enumerate(_texts(log.path), 1):
        is_binary = is_binary or '\0' in text
        for rank, pattern in enumerate(patterns):
            if found := pattern.regex.search(text):
                if (
                    findings.first_seen_in.setdefault(hash(text), log.path)
                    != log.path
                ):
                    break
                try:
                    line = _line(log, written, pattern, rank, found)
                    findings.lines.append(line)
                except (ValueError, OverflowError):
                    undated.append(number)
        if len(findings.lines) > MAX_LINES:
            raise ProfileError(
                f'more than {MAX_LINES:,} lines are checkpoints; give '
                'shorter logs or narrower patterns'
            )
    if is_binary and len(findings.first_seen_in) == known:
        findings.remarks.append(
            f'{log.path} is not UTF-8 text; unpack or convert it.'
        )
    if undated:
        findings.remarks.append(
            f'{log.path} has {len(undated)} matching line(s) with no time '
            f'that is understood; the first is line {undated[0]}.'
        )


def _texts(path: str) -> Iterator[str]:
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    source = sys.stdin.fileno() if path == STDIN else path
    with opener(source, 'rt', encoding='utf-8-sig', errors='replace') as file:
        starts_a_line = True
        while text := file.readline(_LONGEST_LINE):
            if starts_a_line:
                yield wrappings.removed(text)
            starts_a_line = text.endswith('\n')


def _line(
    log: Log,
    written: datetime,
    pattern: Pattern,
    rank: int,
    found: re.Match[str],
) -> Line:
    names = {k: v.lower() for k, v in found.groupdict().items() if v}
    stamp = names.pop('time', found.string)
    took = timedelta(seconds=float(names.pop('took', 0)))
    if not (moment := times.find(stamp, log.zone, written)):
        raise ValueError(stamp)
    if request := _REQUEST.search(found.string):
        names['request'] = request[0]
    ids = frozenset(names[key] for key in names.keys() - {'host'})
    at = moment.at - log.ahead - took
    mark = Mark(pattern.point, at, log.path, ids, moment.precision)
    return Line(mark, rank, pattern.tentative, **names)
