"""Formats from other packages, kept from harming the door."""

import importlib.metadata
import json
import logging
import re
import traceback
from collections.abc import Collection, Sequence
from typing import Any

from doctor.core.http import inputs
from doctor.monitor.formats import batch
from doctor.monitor.formats.format import Format
from doctor.monitor.reports import Report

LOG = logging.getLogger(__name__)

GROUP = 'doctor.monitor.formats'

_NAME = re.compile(r'[a-z0-9][a-z0-9_-]{0,63}')


def load(taken: Collection[str]) -> dict[str, Format]:
    """A broken package must not keep the other monitors from being heard."""
    formats: dict[str, Format] = {}
    for entry in importlib.metadata.entry_points(group=GROUP):
        try:
            guard = _Guard(entry.name, _load(entry, [*taken, *formats]))
        except Exception:
            LOG.exception('The format %s is left out', entry.name)
        else:
            formats[entry.name] = Format(guard.parse, guard.split)
    return formats


def _load(entry: importlib.metadata.EntryPoint, taken: list[str]) -> Format:
    if entry.name in taken:
        raise ValueError('another format has this name')
    if not _NAME.fullmatch(entry.name):
        raise ValueError('a name is lower-case letters, digits, - and _')
    format = entry.load()
    if not isinstance(format, Format):
        raise TypeError(f'{entry.value} is not a {GROUP}.Format')
    return format


class _Unsplit(dict[str, Any]):
    """A whole body, as one item."""

    def __init__(self, body: object, cause: str) -> None:
        super().__init__(body=body)
        self.cause = cause


class _Guard:
    """What the plugin fails on is stored as not understood."""

    def __init__(self, name: str, format: Format) -> None:
        self._name = name
        self._format = format

    def split(self, body: object) -> Sequence[object]:
        try:
            items = list(self._format.split(body))
            plain: list[object] = json.loads(json.dumps(items))
        except Exception as error:
            return [_Unsplit(body, self._failure(error))]
        return plain

    def parse(self, item: dict[str, Any]) -> Report:
        event = json.dumps(item)  # before the plugin can change it
        if isinstance(item, _Unsplit):
            return Report(type=self._name, event=event, unclear=item.cause)
        try:
            return _checked(self._format.parse(item))
        except Exception as error:
            cause = self._failure(error)
            return Report(type=self._name, event=event, unclear=cause)

    def _failure(self, error: Exception) -> str:
        trace = ''.join(traceback.format_exception(error))
        # It may quote the sender's text, and a log file takes only UTF-8.
        trace = trace.encode(errors='backslashreplace').decode()
        LOG.error('The format %s failed\n%s', self._name, trace)
        return f'the format {self._name} failed: {error!a}'


def _checked(report: object) -> Report:
    if not isinstance(report, Report):
        raise TypeError(f'it gave {type(report).__name__}, not a Report')
    fit = batch.storable(report)
    batch.json_object(inputs.load_json(fit.event, 'event'))
    return fit
