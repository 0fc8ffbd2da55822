"""The options that the manual names exist."""

import functools
import re
from collections import defaultdict

import pytest

from doctor.cmd.options import list_options
from doctor.plugins.ironic import options as ironic_options
from doctor.plugins.neutron import options as neutron_options
from tests.docs.pages import ROOT, code, each_page

# Those of Nova, Neutron and Ironic, which only they could check.
OTHERS = {
    'DEFAULT': {'enabled_hardware_types', 'enabled_network_interfaces'},
    'conductor': {'force_power_state_during_sync'},
    'ironic': {'enable_notifications', 'connect_retries'},
    'ml2': {'extension_drivers', 'mechanism_drivers'},
    'notifications': {'notify_on_state_change'},
    'oslo_messaging_notifications': {'driver'},
}
# keystoneauth adds these to a section once it knows the `auth_type`.
LOGIN = {
    *('auth_type', 'auth_url', 'username', 'password', 'project_name'),
    *('user_domain_name', 'project_domain_name'),
}


def kind(section):
    """`bmc:compute1` is one of the kind `bmc:`."""
    return re.sub(r':.*', ':', section)


def named(text):
    """Each `[section]`, and each option that follows one."""
    section = None
    for line in text.splitlines():
        if found := re.fullmatch(
            r'#?\[([A-Za-z][\w:]+)]( \w+)?( = .*)?', line
        ):
            section = kind(found[1])
            yield section, (found[2] or '').strip()
        elif section and (found := re.match(r'#?(\w+) =', line)):
            yield section, found[1]


@functools.cache
def known():
    found = defaultdict(set)
    sample = (ROOT / 'etc/doctor.conf.sample').read_text()
    for section, option in named(sample):
        found[section].add(option)
    for plugin in ironic_options, neutron_options:
        for section, options in plugin.list_options():
            found[section] |= {option.dest for option in options}
    for section in 'service_credentials', 'doctor', 'ironic':
        found[section] |= LOGIN
    for section, options in OTHERS.items():
        found[section] |= options
    return {(s, o) for s, options in found.items() for o in {'', *options}}


@each_page
def test_options_exist(page):
    options = {each for text in code(page) for each in named(text)}

    assert options - known() == set()


@pytest.mark.parametrize(
    'text',
    [
        '[cure]',
        '[fencing] enabled',
        '[fencing] enabled = true',
        '[bmc:compute1]\naddress = bmc1\nport = 623',
    ],
)
def test_a_wrong_option_would_be_noticed(text):
    assert len(set(named(text)) - known()) == 1


def test_the_page_on_configuration_names_each_of_doctors_sections():
    page = ROOT / 'docs/configuration.md'
    sections = {section for text in code(page) for section, _ in named(text)}

    assert {kind(section) for section, _ in list_options()} <= sections
