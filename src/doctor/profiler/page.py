"""Text and numbers that fit a terminal."""

import shutil
import textwrap
from collections.abc import Sequence

from doctor.client.text import printable

WIDTH, NARROWEST, WIDEST = 79, 49, 159
# A page of less has no room for every column.
ROOMY = 69
_LONG_UNITS = (86_400_000 * 10, 86_400_000, 'd'), (60_000 * 15, 60_000, 'min')


def terminal_width() -> int:
    columns = shutil.get_terminal_size().columns
    return min(max(columns - 1, NARROWEST), WIDEST)


def tidy(blocks: Sequence[Sequence[str]]) -> list[str]:
    lines = [line for block in blocks if block for line in ('', *block)]
    return [printable(line).rstrip() for line in lines[1:]]


def number(ms: float) -> str:
    """It fits 9 columns, and has a unit only if that is not ms."""
    for least, size, unit in _LONG_UNITS:
        if abs(ms) >= least:
            return f'{ms / size:.0f} {unit}'
    return f'{ms:z,.1f}' if abs(ms) < 9_999 else f'{ms:,.0f}'


def duration(ms: float) -> str:
    return number(ms) if ' ' in number(ms) else f'{number(ms)} ms'


def wrapped(text: str, bullet: str = '', width: int = WIDTH) -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=' ' * len(bullet),
        break_on_hyphens=False,
    )


def row(name: str, room: int, cells: str) -> list[str]:
    """A name that needs more than its `room` begins on the lines above."""
    indent = name.removesuffix(name.lstrip())
    *start, end = textwrap.wrap(
        name,
        room,
        subsequent_indent=indent * 2,
        break_on_hyphens=False,
    )
    return [*start, f'{end:{room}}{cells}']
