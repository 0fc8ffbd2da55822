from collections.abc import Iterator

from oslo_config import cfg, types

from doctor.core import config
from doctor.core.clock import DAY
from doctor.core.config import ConfigError, Sections, retention
from doctor.provisioning.blocks.ports.rules import (
    BINDING,
    DHCP,
    L2,
    EntityRule,
    Rules,
)

MAX_TIMEOUT = 365 * DAY
ENTITY_PREFIX = 'port_entity:'

_BUILT_IN = (BINDING, DHCP, L2)
_UUID = types.String(regex=r'(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
_WORD = types.String(regex=r'^[^\s;]+$')

OPTIONS: Sections = {
    'provisioning': [
        cfg.StrOpt(
            'rpc_transport_url',
            default='$transport_url',
            secret=True,
            help='The broker on which agents and the ML2 driver reach Doctor.',
        ),
        cfg.StrOpt(
            'topic',
            default='doctor-provisioning',
            regex=r'^(?!q-plugin$)[\w-]+$',
            help="Doctor's RPC topic. It is never Neutron's q-plugin, where "
            "Doctor would swallow the reports of Neutron's agents.",
        ),
        cfg.ListOpt(
            'notification_topics',
            item_type=types.String(regex=r'^(?!doctor\.)'),
            default=[],
            help='Topics on the exchange "doctor" that get provisioning '
            'events as notifications. Each needs a consumer. Names that '
            'start with "doctor." are taken.',
        ),
        cfg.FloatOpt(
            'block_timeout',
            default=120,
            min=0,
            max=MAX_TIMEOUT,
            help='Seconds until a block is overdue, unless it names a '
            'timeout; 0 for never.',
        ),
        retention(
            'keep_for',
            days=7,
            help='Seconds for which an object stays once nothing blocks it.',
        ),
        cfg.BoolOpt(
            'ml2_driver',
            default=False,
            help="Whether Neutron runs Doctor's mechanism driver.",
        ),
        cfg.FloatOpt(
            'ml2_timeout',
            default=10,
            min=0.01,
            max=3600,
            help='Seconds to wait for an answer from that driver.',
        ),
        cfg.FloatOpt(
            'sweep_interval',
            default=10,
            min=0.01,
            max=DAY,
            help='Seconds between readings of all the ports that the driver '
            'holds, which make up for lost messages.',
        ),
        cfg.BoolOpt(
            'dhcp_rule',
            default=False,
            help='Hold ports for the DHCP agents that report to Doctor.',
        ),
        cfg.BoolOpt(
            'l2_rule',
            default=False,
            help='Hold ports for the L2 agents that report to Doctor.',
        ),
        cfg.FloatOpt(
            'stuck_port_after',
            default=300,
            min=0,
            max=DAY,
            help='Seconds after which a port that Doctor does not hold, and '
            'that should be ACTIVE but is not, raises an alarm. Neutron is '
            'asked five times in that time; 0 turns this off.',
        ),
    ],
}

ENTITY_OPTIONS = [
    cfg.ListOpt(
        'networks',
        item_type=_UUID,
        default=[],
        help='Ids of the networks whose ports wait for it; by default all.',
    ),
    cfg.ListOpt(
        'vnic_types', item_type=_WORD, default=[], help='By default all.'
    ),
    cfg.ListOpt(
        'device_owners',
        item_type=_WORD,
        default=[],
        help='Shell patterns, such as compute:*; by default all.',
    ),
    cfg.BoolOpt(
        'once_bound',
        default=True,
        help='Whether its work depends on the binding, as that of a switch '
        'does. If not, it is waited for as soon as the port is held.',
    ),
    cfg.FloatOpt(
        'timeout',
        min=0,
        max=MAX_TIMEOUT,
        help='In place of [provisioning] block_timeout.',
    ),
    cfg.BoolOpt(
        'fail_port',
        default=False,
        help='Put the port in ERROR when this entity fails or is overdue.',
    ),
]


def register_entities(conf: cfg.ConfigOpts) -> list[str]:
    """Their sections are known only once the files are read."""
    sections = list(_entity_sections(conf))
    config.register(conf, dict.fromkeys(sections, ENTITY_OPTIONS))
    return sections


def rules(conf: cfg.ConfigOpts) -> Rules:
    own = conf.provisioning
    entities = [_entity_rule(conf, name) for name in _entity_sections(conf)]
    if not own.ml2_driver and (own.dhcp_rule or own.l2_rule or entities):
        problem = 'must be true for a rule to hold any port'
        raise ConfigError('provisioning', 'ml2_driver', problem)
    return Rules(own.block_timeout, own.dhcp_rule, own.l2_rule, entities)


def _entity_sections(conf: cfg.ConfigOpts) -> Iterator[str]:
    for name in sorted(set(map(str.lower, conf.list_all_sections()))):
        if name.startswith(ENTITY_PREFIX):
            yield name
        elif name.replace('-', '_').startswith(ENTITY_PREFIX[:-1]):
            raise cfg.Error(f'[{name}]: write it as [{ENTITY_PREFIX}NAME]')


def _entity_rule(conf: cfg.ConfigOpts, section: str) -> EntityRule:
    entity, own = section.removeprefix(ENTITY_PREFIX).strip(), conf[section]
    if not 0 < len(entity) <= 255 or entity in map(str.lower, _BUILT_IN):
        taken = ', '.join(_BUILT_IN)
        raise cfg.Error(f'[{section}]: it needs a name other than {taken}')
    default_timeout = conf.provisioning.block_timeout
    return EntityRule(
        entity,
        timeout=default_timeout if own.timeout is None else own.timeout,
        networks=[id.lower() for id in own.networks],
        vnic_types=[word.lower() for word in own.vnic_types],
        device_owners=[word.lower() for word in own.device_owners],
        once_bound=own.once_bound,
        fatal=own.fail_port,
    )
