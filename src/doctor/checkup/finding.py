"""What a check found."""

import enum
from typing import NamedTuple

from doctor.core import config


class Result(enum.StrEnum):
    OK = 'ok'
    WARNING = 'warning'  # it works, but may not be what was meant
    UNKNOWN = 'unknown'  # the check could not tell
    FAILED = 'failed'


class Finding(NamedTuple):
    check: str
    result: Result
    detail: str
    fix: str = ''


def ok(check: str, detail: str) -> Finding:
    return Finding(check, Result.OK, detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, Result.WARNING, detail, fix)


def unknown(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, Result.UNKNOWN, detail, fix)


def failed(check: str, detail: object, fix: str) -> Finding:
    return Finding(check, Result.FAILED, str(detail), fix)


def misconfigured(check: str, error: Exception) -> Finding:
    return failed(check, config.describe(error), 'correct the configuration')


def not_tried(check: str, because: Finding) -> Finding:
    fix = f'mend "{because.check}" first'
    return unknown(check, 'it could not be tried', fix)
