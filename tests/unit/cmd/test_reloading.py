"""What SIGHUP does to the log."""

import logging
import sys

import pytest

from doctor.cmd import options, startup
from doctor.cmd.sandbox import write_settings

LOG = logging.getLogger('doctor.reloading')


@pytest.fixture
def reload(tmp_path, monkeypatch):
    """It has logged to first.log, at the level INFO."""
    monkeypatch.setattr(sys, 'excepthook', sys.excepthook)
    monkeypatch.setattr(logging.root, 'handlers', [])
    named = logging.root.manager.loggerDict.values()
    loggers = [each for each in named if isinstance(each, logging.Logger)]
    levels = {each: each.level for each in (logging.root, *loggers)}

    def reload(**values):
        own = {'use_stderr': False, 'log_dir': tmp_path, 'log_file': 'first'}
        write_settings(path := tmp_path / 'conf', {'DEFAULT': own | values})
        startup.reload_logging(lambda: options.load([f'--config-file={path}']))

    reload()
    yield reload
    for handler in logging.root.handlers:
        handler.close()
    for logger, level in levels.items():
        logger.setLevel(level)


def test_the_file_and_the_levels_follow_the_configuration(reload, tmp_path):
    first = logging.root.handlers[0]  # pytest's follow
    reload(log_file='second', default_log_levels=f'{LOG.name}=DEBUG')
    LOG.debug('wanted')
    reload(log_file='second')
    LOG.debug('no longer')

    assert first.stream is None
    assert 'wanted' not in (tmp_path / 'first').read_text()
    assert (tmp_path / 'second').read_text().count('wanted') == 1
    assert 'no longer' not in (tmp_path / 'second').read_text()


@pytest.mark.parametrize(
    ('option', 'value'),
    [
        ('debug', 'perhaps'),
        ('log_file', 'no/such/folder'),
        ('default_log_levels', f'{LOG.name}=ERROR,amqp=LOUD'),
        ('log_config_append', 'no-such-file'),
    ],
)
def test_a_bad_option_changes_nothing(reload, tmp_path, capsys, option, value):
    reload(**{option: value})
    LOG.info('still here')

    log = (tmp_path / 'first').read_text()
    assert 'Logging is left as it was' in log
    assert f'{option}: ' in log + capsys.readouterr().err
    assert log.count('still here') == 1
