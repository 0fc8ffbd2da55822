"""The commands that the manual names exist, and take those options."""

import contextlib
import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from doctor.client.commands.app import App
from doctor.client.commands.parser import UsageError
from doctor.cmd.cli import TOPICS
from tests.docs.pages import code, each_page

BIN = Path(sys.executable).parent
OPTION = re.compile(r'(?<![\w-])--?[a-z][a-z-]*')


def run(program, *arguments):
    command = [BIN / program, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def calls(program, text):
    """Each one's leading words, and the options that follow."""
    text = re.sub(r'\\\n', ' ', text)
    text = re.sub(r'"[^"\n]*"|#.*', '', text)
    start = r'(?m)(?:^\s*|\$ |\$\(|&& |bin/)'
    for words, rest in re.findall(
        rf'{start}{program}((?: [a-z][a-z-]*\b)+)([^\n;&)]*)', text
    ):
        yield words.split(), set(OPTION.findall(rest))


@functools.cache
def completions():
    """What may follow each command, or each first word of one."""
    script = run('doctor', 'complete').stdout
    return {
        name: set(words.split())
        for name, words in re.findall(r"cmds_(\w+)='(.*)'", script)
    }


def doctor_has(words, options):
    if words[0] == 'help':
        words = words[1:] or words
    known = completions()
    first, both = ('_'.join(words[:n]).replace('-', '_') for n in (1, 2))
    if both in known:
        return options - {'--help'} <= known[both]
    # The second word is an argument, unless the first is a group.
    return '--help' in known.get(first, ()) and options <= known[first]


@functools.cache
def manage_help(*words):
    return run('doctor-manage', *words, '--help')


def manage_has(words, options):
    shown = manage_help(*words[:2])
    return not shown.returncode and options <= {*OPTION.findall(shown.stdout)}


def unknown(text):
    programs = {'doctor': doctor_has, 'doctor-manage': manage_has}
    return [
        (program, words, options)
        for program, has in programs.items()
        for words, options in calls(program, text)
        if not has(words, options)
    ]


@each_page
def test_commands_exist(page):
    assert [call for text in code(page) for call in unknown(text)] == []


@pytest.mark.parametrize(
    'text',
    [
        'doctor cure',
        'doctor fault cure',
        'id=$(doctor fault list \\\n    --cured)',
        '.venv/bin/doctor rehearse compute1 --twice',
        'doctor-manage db cure',
        'doctor-manage db purge --gently',
    ],
)
def test_a_wrong_command_would_be_noticed(text):
    assert len(unknown(text)) == 1


def surplus(text):
    """The lines with a word that their command has no place for."""
    app, found = App('0', TOPICS), []
    app.options = None
    for line in re.findall(r'(?m)^doctor ([^[\n]+)$', text):
        words = shlex.split(line.removesuffix('\\'), comments=True)
        with contextlib.suppress(UsageError):  # a group, or a placeholder
            command, name, rest = app.find(words)
            if '--help' not in rest:
                parser = command.get_parser(name)
                if parser.parse_known_intermixed_args(rest)[1]:
                    found.append(line)
    return found


@each_page
def test_commands_take_those_arguments(page):
    assert [line for text in code(page) for line in surplus(text)] == []


def test_a_word_too_many_would_be_noticed():
    assert surplus('doctor host set compute1 --domain feed-a rack2')
