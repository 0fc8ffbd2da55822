"""Reading doctor.conf, and saying in one line what is wrong with it."""

import difflib
import math
import socket
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from oslo_config import cfg

from doctor.core.clock import DAY

Sections = Mapping[str, Sequence[cfg.Opt]]

OPTIONS: Sections = {
    'DEFAULT': [
        cfg.StrOpt(
            'host',
            default=socket.gethostname(),
            sample_default='<the machine name>',
            help='Name of this replica. It names the queues on which the '
            "inspector hears the cloud, so it must be the replica's own and "
            'stay the same over restarts.',
        ),
        cfg.FloatOpt(
            'heartbeat_interval',
            default=10,
            min=0.1,
            help="Seconds between this replica's heartbeats in the database. "
            'It is shown as down once it has missed three.',
        ),
        cfg.FloatOpt(
            'stall_timeout',
            default=60,
            min=1,
            help='Seconds without a sign of life after which a loop counts '
            'as stalled, by the health check and the watchdog. Waiting for '
            'OpenStack, a BMC or the broker does not count. Keep it well '
            'above [database] timeout.',
        ),
    ],
    'database': [
        cfg.StrOpt(
            'connection',
            default='sqlite:///doctor.sqlite',
            secret=True,
            help='SQLAlchemy URL. SQLite suits only `doctor serve`; separate '
            'services need mysql+pymysql:// or postgresql+psycopg://.',
        ),
        cfg.IntOpt(
            'timeout',
            default=5,
            min=1,
            help='Seconds to wait for a connection or for one statement. A '
            'replica that freezes keeps its locks for as long.',
        ),
    ],
}


class ConfigError(Exception):
    """An option has a value that Doctor cannot work with."""

    def __init__(self, section: str, option: str, problem: object) -> None:
        super().__init__(f'[{section}] {option}: {problem}')


def retention(name: str, days: int, help: str) -> cfg.Opt:
    """An option for the seconds that something is kept: up to a century."""
    return cfg.IntOpt(
        name, default=days * DAY, min=1, max=36500 * DAY, help=help
    )


def describe(error: BaseException) -> str:
    """One line, without oslo.config's quotes of what may be a password."""
    if isinstance(error, cfg.NoSuchOptError):
        return 'a $ in a value starts a variable; write $$ for the sign itself'
    if isinstance(cause := error.__context__, cfg.ParseError):
        return f'{cause.filename}, line {cause.lineno}: {cause.msg}'
    return ' '.join(str(error).split())


def register(conf: cfg.ConfigOpts, sections: Sections) -> None:
    for section, options in sections.items():
        group = None if section == 'DEFAULT' else section
        conf.register_opts(options, group)


def check_values(conf: cfg.ConfigOpts) -> None:
    """Read every option now; oslo.config converts them only on first use."""
    for name in list(conf):
        value = _read(conf, 'DEFAULT', name)
        if isinstance(value, cfg.ConfigOpts.GroupAttr):
            for option in list(value):
                _read(value, name, option)


def check_spelling(conf: cfg.ConfigOpts, sections: Collection[str]) -> None:
    """Refuse unknown options: a misspelt safety switch must not be ignored."""
    for path in _files(conf):
        found: dict[str, dict[str, list[str]]] = {}
        cfg.ConfigParser(path, found).parse()
        written = {name.lower(): found[name] for name in found}
        for name in written:
            _check_section(name, sections)
        for section in sections:
            known = list(conf[section])
            for option in written.get(section, {}).keys() - known:
                close = difflib.get_close_matches(option.lower(), known, n=1)
                hint = f'; did you mean {close[0]}?' if close else ''
                # If its = was left out, the rest is a part of the value.
                word, *rest = option.split()
                shown = f'{word} ...' if rest else word
                raise ConfigError(section, shown, f'no such option{hint}')


def _check_section(name: str, sections: Collection[str]) -> None:
    # Libraries have sections too, so only a near miss is surely a mistake.
    close = difflib.get_close_matches(name, sections, n=1, cutoff=0.8)
    if close and name not in sections:
        raise cfg.Error(f'[{name}]: no such section; did you mean {close[0]}?')


def _read(values: Mapping[str, object], section: str, option: str) -> object:
    try:
        value = values[option]
    except (cfg.Error, ValueError) as error:
        problem = describe(error.__context__ or error)
        raise ConfigError(section, option, problem) from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ConfigError(section, option, 'must be a finite number')
    return value


def _files(conf: cfg.ConfigOpts) -> Iterator[str]:
    for path in conf.config_file:
        yield str(Path(path).expanduser())
    for folder in conf.config_dirs:
        yield from map(str, Path(folder).glob('*.conf'))
