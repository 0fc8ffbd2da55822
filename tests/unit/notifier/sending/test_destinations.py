from ipaddress import ip_address, ip_network

import pytest

from doctor.notifier.sending.destinations import Destinations


@pytest.mark.parametrize(
    'address',
    [
        '127.9.9.9',
        '::1',
        '0.0.0.0',
        '::',
        '169.254.0.1',
        'fe80::1',
        '224.0.0.1',
    ],
)
def test_special_addresses_are_denied_in_both_spellings(address):
    assert not Destinations().may_reach(ip_address(address))
    if ':' not in address:
        assert not Destinations().may_reach(ip_address(f'::ffff:{address}'))


def test_the_operator_denies_networks_and_opens_parts_of_them():
    guard = Destinations(
        [ip_network('192.0.2.8/29')], [ip_network('192.0.2.0/24')]
    )

    assert not guard.may_reach(ip_address('192.0.2.1'))
    assert guard.may_reach(ip_address('192.0.2.9'))
    assert guard.may_reach(ip_address('198.51.100.1'))
    assert guard.may_reach(ip_address('2001:db8::1'))


def test_the_narrowest_network_decides_and_a_tie_denies():
    wide, narrow = ip_network('192.0.2.0/24'), ip_network('192.0.2.8/29')

    assert not Destinations([wide], [narrow]).may_reach(narrow[1])
    assert not Destinations([wide], [wide]).may_reach(wide[1])


@pytest.mark.parametrize(
    'spelling',
    [
        '192.0.2.1',
        '::ffff:192.0.2.1',
        '64:ff9b::c000:201',
        '2002:c000:201::1',
        '2001::3fff:fdfe',
    ],
)
def test_the_clouds_own_addresses_are_denied_in_every_spelling(spelling):
    address, network = ip_address(spelling), [ip_network('192.0.2.0/24')]
    cloud = ['192.0.2.1']

    assert Destinations().may_reach(address)
    assert not Destinations(denied=network).may_reach(address)
    assert not Destinations().keeping_from(cloud).may_reach(address)
    assert Destinations(network).keeping_from(cloud).may_reach(address)


def test_a_denied_ipv6_network_has_the_ipv4_addresses_wrapped_in_it():
    guard = Destinations(denied=[ip_network('::/0')])

    assert not guard.may_reach(ip_address('64:ff9b::c000:201'))
    assert guard.may_reach(ip_address('192.0.2.1'))
