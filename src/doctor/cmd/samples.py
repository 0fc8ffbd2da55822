"""`python -m doctor.cmd.samples FOLDER` writes the two sample files."""

import copy
import io
import re
import sys
from importlib.metadata import entry_points
from pathlib import Path

from oslo_config import cfg, generator
from oslo_policy import generator as policy_generator

from doctor.cmd import options

_LIBRARIES = (
    'oslo.messaging',
    'oslo.log',
    'keystonemiddleware.auth_token',
    'oslo.policy',
)
_NAMESPACES = ('doctor', 'doctor.libraries')


def list_library_options() -> list[tuple[str, list[cfg.Opt]]]:
    """Those that Doctor reads, with the defaults that it gives them."""
    conf = cfg.ConfigOpts()
    options.register_libraries(conf)
    conf([], default_config_files=[], default_config_dirs=[], use_env=False)
    listers = entry_points(group='oslo.config.opts')
    found = []
    for library in _LIBRARIES:
        for group, listed in listers[library].load()():
            section = getattr(group, 'name', group) or 'DEFAULT'
            if section == 'DEFAULT' or section in conf:
                found.append((section, _as_used(conf, section, listed)))
    return found


def _as_used(
    conf: cfg.ConfigOpts, section: str, listed: list[cfg.Opt]
) -> list[cfg.Opt]:
    group = None if section == 'DEFAULT' else section
    values = conf[group] if group else conf
    used = [copy.copy(option) for option in listed if option.dest in values]
    for option in used:
        source = conf.get_location(option.dest, group)
        if source and source.location is cfg.Locations.set_default:
            option.default = values[option.dest]
    return used


def configuration() -> str:
    # The generator would pass over one that is missing.
    if {*_NAMESPACES} - entry_points(group='oslo.config.opts').names:
        sys.exit("Doctor's entry points are out of date; install it again")
    conf = cfg.ConfigOpts()
    generator.register_cli_opts(conf)
    arguments = [f'--namespace={name}' for name in _NAMESPACES]
    conf([*arguments, '--wrap-width=79'], default_config_files=[])
    generator.generate(conf, text := io.StringIO())
    # Even an empty one would declare a BMC or an entity.
    return re.sub(r'(?m)^\[\w+:example]$', r'#\g<0>', text.getvalue())


def write(folder: Path) -> None:
    (folder / 'doctor.conf.sample').write_text(configuration())
    policy_generator.generate_sample(
        ['--namespace=doctor', f'--output-file={folder}/policy.yaml.sample'],
        cfg.ConfigOpts(),
    )


if __name__ == '__main__':
    write(Path(sys.argv[1]))
