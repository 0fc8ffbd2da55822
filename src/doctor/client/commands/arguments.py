"""Arguments that several commands have, and the types that read them."""

import argparse
import re
import urllib.parse
from collections.abc import Callable, Sequence


def add_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--limit',
        type=within(1, 1_000_000),
        metavar='N',
        help='only the first N (default: all)',
    )


def add_reason(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--reason', metavar='TEXT', help='for the record')


def add_config_file(
    parser: argparse.ArgumentParser,
    note: str = 'default: /etc/doctor/doctor.conf',
) -> None:
    parser.add_argument(
        '--config-file',
        action='append',
        default=[],
        metavar='FILE',
        help=f'may be repeated; {note}',
    )


def within(low: int, high: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(
                f'must be a whole number from {low:,} to {high:,}'
            )
        return int(text)

    return count


def word(text: str) -> str:
    """One of the API's constants, as awaiting_fence."""
    return re.sub(r'[\s-]+', '_', text.strip().lower())


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition('=')
    if not equals:
        raise argparse.ArgumentTypeError(f'{text!r} has no "="')
    return key.strip(), value.strip()


def url(text: str) -> str:
    parts = urllib.parse.urlsplit(text.strip())
    if parts.scheme not in ('http', 'https') or not parts.hostname:
        raise argparse.ArgumentTypeError('must start with http:// or https://')
    return parts.geturl()


def names_in(words: Sequence[str]) -> list[str]:
    """Names without spaces, however a list of them was pasted."""
    return re.findall(r'[^\s,;]+', ' '.join(words))
