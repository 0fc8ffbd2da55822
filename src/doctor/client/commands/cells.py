"""One value of a result, as each format must have it."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from cliff import columns

from doctor.client.text import printable


class Lines(NamedTuple):
    """A value that a table shows as these lines."""

    value: Any
    lines: Sequence[str]

    @classmethod
    def each(
        cls, items: Iterable[Any] | None, line: Callable[[Any], str]
    ) -> 'Lines':
        return cls(items, [line(item) for item in items or ()])


class Cell(columns.FormattableColumn[Any]):
    """Text from tenants and monitors steers no terminal, in any format."""

    def __init__(self, value: object, format: str) -> None:
        if not isinstance(value, Lines):
            text = '' if value is None else _text(value, ', ')
            value = Lines(value, [text])
        super().__init__(value.value)
        self._lines, self._format = value.lines, format

    def __lt__(self, other: object) -> bool:
        assert isinstance(other, Cell)
        return _rank(self._value) < _rank(other._value)

    def human_readable(self) -> str:
        return '\n'.join(map(printable, self._lines))

    def machine_readable(self) -> Any:
        if self._format in ('json', 'yaml'):  # they have their own escapes
            return self._value
        text = printable(_text(self._value, ','))
        if self._format == 'shell':  # cliff escapes only the quotes
            return re.sub(r'[\\$`]', r'\\\g<0>', text)
        return text


def _text(value: object, comma: str) -> str:
    if isinstance(value, list) and all(isinstance(v, str) for v in value):
        return comma.join(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _rank(value: object) -> tuple[bool, float, str]:
    number = value if isinstance(value, int | float) else 0
    return value is None, number, str(value)
