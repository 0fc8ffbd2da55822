"""Help is complete, fits a terminal, and loads nothing that is slow."""

import re

import pytest

from doctor.client.commands.base import Acting
from doctor.cmd.cli import TOPICS
from tests.support.commands import run

COMMANDS = {k: v for topic in TOPICS.values() for k, v in topic.items()}
WITHOUT_A_RESULT = {'demo', 'demo maintenance', 'serve'} | {
    name for name, command in COMMANDS.items() if issubclass(command, Acting)
}
SLOW = {
    'cmd2',
    'flask',
    'keystoneauth1',
    'openstack',
    'oslo_config',
    'pydantic',
    'requests',
    'sqlalchemy',
}


@pytest.mark.parametrize('words', [('--help',), ('verify', '--help')])
def test_help_imports_no_slow_library(words):
    done = run('doctor', *words, PYTHONPROFILEIMPORTTIME='1')

    imported = set(re.findall(r'\| +(\w+)', done.stderr))
    assert done.returncode == 0 and 'cliff' in imported
    assert not imported & SLOW


@pytest.mark.parametrize('line', ['', '-h', 'help', '--os-cloud admin'])
def test_the_first_page_names_every_command(bare, line):
    done = bare(*line.split())

    assert done.returncode == 0
    assert set(re.findall(r'(?m)^  (\w.*?)  ', done.stdout)) >= set(COMMANDS)
    assert max(map(len, done.stdout.splitlines())) < 80


def test_a_first_word_lists_its_commands(bare):
    assert 'silence end' in bare('silence', '--help').stdout


def test_every_command_explains_its_options_and_has_the_formats(bare):
    for name in COMMANDS:
        page = bare(*name.split(), '--help', COLUMNS='500').stdout
        assert page.startswith(f'usage: doctor {name} ')
        # An option's help follows on its line, or else on the next.
        assert not re.search(r'(?m)^  [-A-Z]\S*( \S+)*\n(?!   )', page), name
        formats = ' '.join(page.partition('--format')[2].split()[:12])
        has_them = all(f in formats for f in ('json', 'yaml', 'value'))
        assert has_them == (name not in WITHOUT_A_RESULT), name


def test_bash_is_given_completion(bare):
    assert "cmds_silence='add end list'" in bare('complete').stdout
