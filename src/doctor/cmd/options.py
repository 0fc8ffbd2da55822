"""All of doctor.conf and all policy rules, gathered in one place."""

import collections
from collections.abc import Callable, Sequence

from oslo_config import cfg
from oslo_log import log
from oslo_policy.policy import RuleDefault

import doctor.inspector.actions.options
import doctor.inspector.actions.policy
import doctor.inspector.domains.options
import doctor.inspector.domains.policy
import doctor.inspector.evacuation.options
import doctor.inspector.fencing.options
import doctor.inspector.links.options
import doctor.inspector.links.policy
import doctor.inspector.options
import doctor.inspector.policy
import doctor.inspector.rehearsal.policy
import doctor.maintenance.options
import doctor.maintenance.policy
import doctor.monitor.formats.options
import doctor.monitor.options
import doctor.monitor.policy
import doctor.monitor.probes.options
import doctor.notifier.options
import doctor.notifier.policy
import doctor.profiler.options
import doctor.provisioning.baremetal.options
import doctor.provisioning.baremetal.policy
import doctor.provisioning.blocks.policy
import doctor.provisioning.oneview.options
from doctor.core import config, transport
from doctor.core.http import auth, services, status_port
from doctor.core.http.server import listen_options
from doctor.drivers import notifications, session
from doctor.inspector.bmcs import options as bmc_options
from doctor.provisioning.blocks import options as block_options

_OWN: list[config.Sections] = [
    config.OPTIONS,
    {'api': listen_options(port=12340)},
    status_port.OPTIONS,
    notifications.OPTIONS,
    doctor.monitor.options.OPTIONS,
    doctor.monitor.formats.options.OPTIONS,
    doctor.monitor.probes.options.OPTIONS,
    doctor.inspector.options.OPTIONS,
    doctor.inspector.links.options.OPTIONS,
    doctor.inspector.domains.options.OPTIONS,
    doctor.inspector.actions.options.OPTIONS,
    doctor.inspector.fencing.options.OPTIONS,
    doctor.inspector.evacuation.options.OPTIONS,
    doctor.maintenance.options.OPTIONS,
    doctor.notifier.options.OPTIONS,
    bmc_options.OPTIONS,
    block_options.OPTIONS,
    doctor.provisioning.baremetal.options.OPTIONS,
    doctor.provisioning.oneview.options.OPTIONS,
    doctor.profiler.options.OPTIONS,
]
# No library has options in these, so an unknown one is a mistake.
_STRICT_SECTIONS = sorted(
    {section for sections in _OWN for section in sections}
    - {'DEFAULT', 'database', *session.SERVICES}
)
_QUIET_LIBRARIES = [
    'alembic=WARN',
    'neutronclient=ERROR',
    'waitress=WARN',
    'waitress.queue=ERROR',
]


def load(
    argv: Sequence[str],
    program: str = 'doctor',
    cli_options: Sequence[cfg.Opt] = (),
) -> cfg.ConfigOpts:
    """Read and check the configuration that a command line names."""
    conf = cfg.ConfigOpts()
    conf.register_cli_opts(cli_options)
    for sections in _OWN:
        config.register(conf, sections)
    register_libraries(conf)
    try:
        conf(
            list(argv),
            project='doctor',
            prog=program,
            default_config_files=_usual(cfg.find_config_files, program),
            default_config_dirs=_usual(cfg.find_config_dirs, program),
        )
    except (UnicodeDecodeError, OSError) as error:
        source = ' '.join(argv) or 'doctor.conf'
        raise cfg.Error(f'{source}: cannot read the file: {error}') from None
    entities = block_options.register_entities(conf)
    bmcs = bmc_options.register_hosts(conf)
    config.check_spelling(conf, [*_STRICT_SECTIONS, *entities, *bmcs])
    config.check_values(conf)
    return conf


def _usual(find: Callable[[str, str], list[str]], program: str) -> list[str]:
    """`doctor` finds its own twice, which would double repeatable options."""
    return list(dict.fromkeys(find('doctor', program)))


def register_libraries(conf: cfg.ConfigOpts) -> None:
    for library in (log, transport, auth, session):
        library.register_options(conf)
    conf.set_default('use_stderr', True)
    levels = [*log.get_default_log_levels(), *_QUIET_LIBRARIES]
    conf.set_default('default_log_levels', levels)


def list_options() -> list[tuple[str, list[cfg.Opt]]]:
    """For oslo-config-generator."""
    merged = collections.defaultdict(list, session.list_options())
    for sections in _OWN:
        for section, options in sections.items():
            merged[section].extend(options)
    return [
        *merged.items(),
        (
            f'{block_options.ENTITY_PREFIX}example',
            block_options.ENTITY_OPTIONS,
        ),
        (f'{bmc_options.PREFIX}example', bmc_options.HOST_OPTIONS),
    ]


def list_rules() -> list[RuleDefault]:
    return [
        *services.RULES,
        *doctor.monitor.policy.RULES,
        *doctor.inspector.policy.RULES,
        *doctor.inspector.actions.policy.RULES,
        *doctor.inspector.links.policy.RULES,
        *doctor.inspector.domains.policy.RULES,
        *doctor.maintenance.policy.RULES,
        *doctor.inspector.rehearsal.policy.RULES,
        *doctor.notifier.policy.RULES,
        *doctor.provisioning.blocks.policy.RULES,
        *doctor.provisioning.baremetal.policy.RULES,
    ]
