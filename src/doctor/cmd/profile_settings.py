"""What `doctor profile` is to do, from doctor.conf and its command line."""

import argparse
import fnmatch
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from oslo_config import cfg

from doctor.core import config
from doctor.profiler import options, results, times
from doctor.profiler.errors import ProfileError
from doctor.profiler.logs import patterns, reading

T = TypeVar('T')


class Settings:
    def __init__(self, args: argparse.Namespace) -> None:
        own = _section(args.config_file)
        self.patterns = [
            *_each(patterns.parse, '--pattern', args.pattern),
            *_each(patterns.parse, '[profiler] pattern', own.pattern),
            *(patterns.DEFAULTS if own.default_patterns else ()),
        ]
        self.gap = timedelta(seconds=own.fault_gap)
        for_all = [each for each in args.time_zone if '=' not in each]
        *_, self.zone = (
            *_each(times.zone, '[profiler] time_zone', [own.time_zone]),
            *_each(times.zone, '--time-zone', for_all),
        )
        self.logs = [
            reading.Log(path, self.zone) for path in reading.files_in(args.log)
        ]
        for_some = [each for each in args.time_zone if '=' in each]
        _each(self._set_zone, '--time-zone', for_some)
        _each(self._set_clock, '--clock-ahead', args.clock_ahead)
        self.url: str = args.report_to or ''
        self.limit: float = own.report_limit
        self.token: str | None = own.report_token
        self.fields = dict(
            _each(results.field, '[profiler] report_field', own.report_field)
            + _each(results.field, '--report-field', args.report_field)
        )

    def _set_zone(self, text: str) -> None:
        file, _, name = text.rpartition('=')
        zone = times.zone(name)
        self._change(file, lambda log: replace(log, zone=zone))

    def _set_clock(self, text: str) -> None:
        form = r'(?i)(.+)=\s*([+-]?\d{1,9}(?:\.\d+)?)\s*(ms|s)?\s*'
        if not (found := re.fullmatch(form, text)):
            raise ValueError('write FILE=MS, as aodh-notifier.log=-120')
        unit = 1000 if (found[3] or '').lower() == 's' else 1
        ahead = timedelta(milliseconds=float(found[2]) * unit)
        self._change(found[1], lambda log: replace(log, ahead=ahead))

    def _change(
        self, file: str, how: Callable[[reading.Log], reading.Log]
    ) -> None:
        """`file` is a log's path, its name or its folder, or a pattern."""
        wanted = os.path.normpath(file.strip())

        def is_meant(log: reading.Log) -> bool:
            path = Path(log.path)
            names = map(str, (path, path.name, *path.parents))
            return any(
                n == wanted or fnmatch.fnmatch(n, wanted) for n in names
            )

        if not any(map(is_meant, self.logs)):
            raise ValueError(f'{file} is none of the logs')
        self.logs = [how(log) if is_meant(log) else log for log in self.logs]


def _each(
    read: Callable[[str], T], name: str, texts: Iterable[str]
) -> list[T]:
    try:
        return [read(text) for text in texts]
    except ValueError as error:
        raise ProfileError(f'{name}: {error}') from None


def _section(files: list[str]) -> cfg.ConfigOpts.GroupAttr:
    """Only its own, so that it needs no right to the services' passwords."""
    conf = cfg.ConfigOpts()
    config.register(conf, options.OPTIONS)
    usual = cfg.find_config_files('doctor', 'doctor')
    try:
        conf(
            [f'--config-file={file}' for file in files],
            default_config_files=[f for f in usual if os.access(f, os.R_OK)],
            default_config_dirs=[],
        )
        config.check_spelling(conf, list(options.OPTIONS))
        config.check_values(conf)
    except (config.ConfigError, cfg.Error) as error:
        raise ProfileError(config.describe(error)) from None
    except (UnicodeDecodeError, OSError) as error:
        source = ' '.join(files) or 'doctor.conf'
        raise ProfileError(
            f'{source}: cannot read the file: {error}'
        ) from None
    section: cfg.ConfigOpts.GroupAttr = conf.profiler
    return section
