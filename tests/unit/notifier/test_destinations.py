from ipaddress import ip_address, ip_network

import pytest

from doctor.notifier.destinations import Destinations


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
