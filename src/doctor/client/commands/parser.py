"""argparse, with mistakes in one line and help that keeps its paragraphs."""

import argparse
import difflib
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

_FREE_TEXT = {'cause', 'detail', 'purpose', 'reason'}


class UsageError(Exception):
    """A wrong command line. Its text has the next step."""


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **rest: Any) -> None:
        super().__init__(prog, formatter_class=_Formatter, **rest)

    def error(self, message: str) -> NoReturn:
        problem = message.removeprefix('argument ')
        raise UsageError(f'{problem}; see `{self.prog} --help`')

    def parse(
        self, argv: Sequence[str], outer: argparse.ArgumentParser
    ) -> argparse.Namespace:
        """Options may stand anywhere. `outer` has taken its own already."""
        args, rest = self.parse_known_intermixed_args(argv)
        for word in rest:
            if word.startswith('-'):
                option = word.partition('=')[0]
                known = self._option_string_actions
                hint = guess(option, known | outer._option_string_actions)
                self.error(f'there is no option {option}{hint}')
        if rest:
            self.error(f'{rest[0]!r} is one word too many')
        self.refuse_blanks(args)
        return args

    def options_by_field(self) -> dict[str, str]:
        return {
            action.dest: action.option_strings[0]
            for action in self._actions
            if action.option_strings
        }

    def refuse_blanks(self, args: argparse.Namespace) -> None:
        """A script's unset "$HOST" must not pass for "any" or "all"."""
        for action in self._actions:
            value = getattr(args, action.dest, None)
            if action.dest in _FREE_TEXT or value == action.default:
                continue
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, str) and not each.strip():
                    name = action.metavar or action.dest.upper()
                    name = next(iter(action.option_strings), str(name))
                    self.error(f'{name} is empty')


def guess(typed: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, 1, cutoff=0.7)
    return f' (did you mean `{close[0]}`?)' if close else ''


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(f'{prog} [options]', max_help_position=28)

    def add_usage(
        self, usage: Any, actions: Any, groups: Any, prefix: Any = None
    ) -> None:
        needed = [a for a in actions if a.required or not a.option_strings]
        super().add_usage(usage, needed, [], prefix)

    def _get_default_metavar_for_positional(
        self, action: argparse.Action
    ) -> str:
        return action.dest.upper()

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fill = super()._fill_text
        return '\n\n'.join(fill(p, width, indent) for p in text.split('\n\n'))
