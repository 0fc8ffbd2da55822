"""The table that says what each type of report means. No I/O."""

import fnmatch
import re
from collections.abc import Iterable

import pydantic

from doctor.core.config import ConfigError
from doctor.inventory.subjects import Response, Rule, Scope

# type, scope, severity, response, witnesses
DEFAULTS = (
    'compute.host.down         host     critical  fail  1',
    'compute.host.degraded*    host     moderate  warn  1',
    'compute.process.down      host     moderate  warn  1',
    'compute.instance.crashed  server   critical  fail  1',
    'compute.host.nic.error    link     critical  fail  1',
    'network.link.down         link     critical  fail  1',
    'domain.down               domain   critical  fail  1',
    'monitor.blind             monitor  critical  warn  1',
)
_COLUMNS = ('scope', 'severity', 'response', 'witnesses')


class Rules:
    """The first row that fits a type decides; the defaults come last."""

    def __init__(self, rows: Iterable[str] = ()) -> None:
        lines = (line for row in rows for line in row.splitlines())
        written = filter(None, (n.partition('#')[0].strip() for n in lines))
        self._rows = [_parse(line) for line in (*written, *DEFAULTS)]

    def find(self, type: str) -> Rule | None:
        for pattern, rule in self._rows:
            if fnmatch.fnmatchcase(type, pattern):
                return rule
        return None


def _parse(line: str) -> tuple[str, Rule]:
    try:
        pattern, *cells = re.findall(r'[^\s,;|]+', line.lower())
        return pattern, _rule(cells)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        problem = f'{first["loc"][0]}: {first["msg"]}'
    except ValueError as error:
        problem = str(error)
    raise ConfigError('rules', 'rule', f'{line!r}: {problem}')


def _rule(cells: list[str]) -> Rule:
    if len(cells) not in (3, 4):
        raise ValueError('expected TYPE SCOPE SEVERITY RESPONSE [WITNESSES]')
    rule = Rule.model_validate(dict(zip(_COLUMNS, cells, strict=False)))
    if rule.witnesses < 1:
        raise ValueError('a fault needs at least one witness')
    if rule.response is Response.DISABLE and rule.scope is not Scope.HOST:
        raise ValueError('only a host can be disabled')
    if rule.response is Response.FAIL and rule.scope is Scope.MONITOR:
        raise ValueError('a monitor has no owners; use warn')
    return rule
