import collections
import re
from typing import Any

from oslo_config import cfg, types

from doctor.core import config
from doctor.core.config import Sections

PREFIX = 'bmc:'

_NEAR_MISS = re.compile(r'\s*bmcs?[\W_]', re.IGNORECASE)


class _Verbatim(cfg.Opt):
    """An option in which `$` starts no variable.

    oslo.config would change such a password, or quote half of it in an error.
    """

    def _get_from_namespace(self, *args: Any, **kwargs: Any) -> Any:
        value, location = super()._get_from_namespace(*args, **kwargs)
        if '\n' in value:  # the next line, which may be the password
            raise ValueError('the line after it must not be indented')
        return collections.UserString(value), location  # only a str is changed


def _shared(**defaults: object) -> list[cfg.Opt]:
    def option(name: str, kind: Any, help: str, **more: Any) -> cfg.Opt:
        default = defaults.get(name)
        return _Verbatim(name, kind, default=default, help=help, **more)

    return [
        option(
            'driver',
            types.String(),
            'redfish, ipmi, or a name in the entry point group doctor.bmc.',
        ),
        option('username', types.String(), "An operator's account will do."),
        option(
            'password',
            types.String(),
            'Taken as it is written: $ needs no escape.',
            secret=True,
        ),
        option(
            'timeout',
            types.Float(min=0.05, max=300),
            'Seconds for one whole call.',
        ),
        option(
            'ca_file',
            types.String(),
            "Authorities for Redfish's certificate; by default the system's.",
        ),
        option(
            'insecure',
            types.Boolean(),
            'Accept any certificate, and so give the password to whoever '
            'answers.',
        ),
        option('cipher_suite', types.Integer(min=1, max=17), 'For IPMI.'),
    ]


OPTIONS: Sections = {
    'bmc': [
        *_shared(driver='redfish', timeout=10, insecure=False, cipher_suite=3),
        cfg.FloatOpt(
            'check_interval',
            default=300,
            min=0.05,
            help='Seconds between readings of each BMC; at most 30 for one '
            'that has a problem.',
        ),
        cfg.IntOpt(
            'max_parallel_checks',
            default=16,
            min=1,
            max=256,
            help='BMCs that are checked at once.',
        ),
    ],
}

HOST_OPTIONS = [
    _Verbatim(
        'address',
        secret=True,  # somebody may type a password into it
        help='A name or an IP address, with a port if need be, or a URL.',
    ),
    _Verbatim(
        'system',
        help='Which machine, where the address has several. For Redfish, '
        "the system's id or path.",
    ),
    _Verbatim(
        'serial',
        help="The machine's serial number; by default the first that is read.",
    ),
    *_shared(),
]


def register_hosts(conf: cfg.ConfigOpts) -> list[str]:
    """Their sections are known only once the files are read."""
    sections = list(host_sections(conf))
    config.register(conf, dict.fromkeys(sections, HOST_OPTIONS))
    return sections


def host_sections(conf: cfg.ConfigOpts) -> dict[str, str]:
    """The name of the host as it is written, by oslo's name of the section."""
    found: dict[str, str] = {}
    for section in sorted(conf.list_all_sections()):
        if not _NEAR_MISS.match(section) or section.lower() in found:
            continue
        name = section[len(PREFIX) :].strip()
        if not section.lower().startswith(PREFIX) or not 0 < len(name) < 256:
            raise cfg.Error(f'[{section}]: write it as [{PREFIX}HOST]')
        found[section.lower()] = name
    return found
