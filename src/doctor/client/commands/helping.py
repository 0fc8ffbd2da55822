"""`doctor help`, and what is said of words that are no command."""

import argparse
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cliff import complete

from doctor.client.commands.base import Command, Commands
from doctor.client.commands.parser import UsageError, guess

if TYPE_CHECKING:
    from doctor.client.commands.app import App

_ALARMS = (
    "Alarms have Aodh's API: list, create and change them with `openstack "
    'alarm`, from the packages python-openstackclient and aodhclient'
)
_MORE = (
    '`doctor COMMAND --help` describes a command. Each that prints a result '
    'takes -f json, yaml or value.'
)


class Help(Command):
    """Describe a command, or list them all."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('words', nargs='*', metavar='COMMAND')

    def take_action(self, args: argparse.Namespace) -> None:
        self.app.stdout.write(page(self.app, args.words))


class Complete(complete.CompleteCommand, Command):
    """Print completion for bash: source <(doctor complete)."""


COMMANDS: Commands = {'complete': Complete, 'help': Help}


def page(app: 'App', words: list[str]) -> str:
    """Of a command, of those that share a first word, or of all."""
    if not words or words[0].startswith('-'):
        usage, _, options = app.parser.format_help().partition('Options')
        return f'{usage}{_index(app.topics)}Options{options}\n{_fill(_MORE)}'
    try:
        command, name, _ = app.find(words)
    except UsageError:
        kin = {
            name: command
            for commands in app.topics.values()
            for name, command in commands.items()
            if name.split()[:1] == words
        }
        if not kin:
            raise
        more = f'{_ALARMS}.' if words == ['alarm'] else _MORE
        return _index({'Commands': kin}) + _fill(more)
    return str(command.get_parser(f'{app.NAME} {name}').format_help())


def no_command(words: Sequence[str], names: Sequence[str]) -> str:
    first, typed = words[0], ' '.join(words[:2]).partition(' -')[0]
    if first.startswith('-'):
        return f'{first} cannot come before a command; see `doctor --help`'
    verbs = sorted(n.split()[1] for n in names if n.startswith(f'{first} '))
    if typed == first and verbs and first != 'alarm':
        return f'`doctor {first}` needs one of {", ".join(verbs)} after it'
    hint = guess(typed, names) or guess(first, [n.split()[0] for n in names])
    if first == 'alarm':
        return f'of alarms, there is only `doctor alarm test`. {_ALARMS}'
    if verbs:
        return (
            f'there is no command {typed!r}{guess(typed, names)}; after '
            f'{first} comes one of {", ".join(verbs)}'
        )
    return f'there is no command {typed!r}{hint}; see `doctor --help`'


def _index(topics: Mapping[str, Commands]) -> str:
    width = max(len(name) for each in topics.values() for name in each)
    text = ''
    for title, commands in topics.items():
        text += f'{title}:\n'
        for name, command in commands.items():
            summary = str(command.__doc__).partition('\n')[0].rstrip('.')
            text += _fill(summary, f'  {name:{width}}  ')
        text += '\n'
    return text


def _fill(text: str, label: str = '') -> str:
    width = max(shutil.get_terminal_size().columns - 1, 50)
    indent = ' ' * len(label)
    return (
        textwrap.fill(
            text, width, initial_indent=label, subsequent_indent=indent
        )
        + '\n'
    )
