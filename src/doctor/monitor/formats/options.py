from collections.abc import Mapping

from oslo_config import cfg

from doctor.core.config import Sections


def _labels(what: str, default: list[str], holds: str) -> cfg.Opt:
    return cfg.ListOpt(
        f'{what}_labels',
        default=default,
        help=f'Labels that hold {holds}. The first that an alert has counts.',
    )


def _types(name: str, help: str) -> cfg.Opt:
    return cfg.DictOpt(
        name, default={}, help=f'{help} They add to the built-in ones.'
    )


def lowered(types: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): type.lower() for name, type in types.items()}


OPTIONS: Sections = {
    'monitor': [
        cfg.MultiStrOpt(
            'host_address',
            default=[],
            sample_default=['compute4 192.0.2.4 2001:db8::4'],
            help='HOST ADDRESS..., once for each host that monitors name by '
            'an address which Nova does not know.',
        ),
    ],
    'alertmanager': [
        _types('types', 'ALERTNAME:TYPE pairs; the type "info" is no fault.'),
        _labels('type', ['doctor_type'], 'the type, overruling `types`'),
        _labels(
            'host',
            ['hostname', 'host', 'nodename', 'node', 'instance'],
            'the host',
        ),
        _labels(
            'component',
            ['component', 'process', 'name', 'sensor'],
            'the process or the part',
        ),
        _labels('server', ['server_id', 'instance_id'], "a server's id"),
        _labels('port', ['port_id'], "a Neutron port's id"),
        _labels('nic', ['nic', 'device', 'interface'], 'the NIC'),
        _labels('mac', ['mac'], "the NIC's MAC address"),
        _labels('physnet', ['physnet'], 'the physical network'),
        _labels('domain', ['domain'], 'the fault domain'),
    ],
    'collectd': [
        _types('types', 'ALERTNAME:TYPE pairs; the type "info" is no fault.'),
    ],
    'masakari': [
        cfg.BoolOpt(
            'normal_means_fenced',
            default=False,
            help='Read host_status NORMAL as "fenced": true. Safe only if '
            'every host monitor uses Pacemaker with its IPMI check on; the '
            'others always send NORMAL.',
        ),
    ],
    'redfish': [
        _types(
            'faults',
            'KEY:TYPE pairs, where KEY is the last part of a MessageId that '
            'raises a fault; the type "info" is no fault.',
        ),
        _types('recoveries', 'KEY:TYPE pairs of messages that clear one.'),
    ],
}
