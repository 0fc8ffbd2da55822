import pytest

from doctor.inventory.model import Host
from doctor.inventory.names import HostNames

NAMES = HostNames(
    [
        Host('short', ('192.0.2.1', '2001:db8::5')),
        Host('Full.East.example'),
        Host('service', ('node.east.example', '192.0.2.9')),
        Host('twin.east.example', ('192.0.2.9',)),
        Host('twin.west.example'),
        Host('192'),
    ]
)


@pytest.mark.parametrize(
    ('text', 'host'),
    [
        ('short', 'short'),
        (' SHORT ', 'short'),
        ('short:9100', 'short'),
        ('short.any.example', 'short'),
        ('Short.any.example.:9100', 'short'),
        ('192.0.2.1:9100', 'short'),
        ('[2001:DB8:0::5]:9100', 'short'),
        ('2001:db8::5', 'short'),
        ('full', 'Full.East.example'),
        ('full.east.example.', 'Full.East.example'),
        ('node', 'service'),
        ('NODE.east.example', 'service'),
        ('twin.west.example', 'twin.west.example'),
    ],
)
def test_a_name_finds_the_service_host(text, host):
    assert NAMES.candidates(text) == [host]


@pytest.mark.parametrize(
    'text', ['shor', 'short1', 'full.west.example', '192.0.2.77', '', ':9100']
)
def test_a_near_miss_is_not_guessed(text):
    assert NAMES.candidates(text) == []


def test_an_ambiguous_name_gives_all_that_it_could_mean():
    assert NAMES.candidates('twin') == [
        'twin.east.example',
        'twin.west.example',
    ]
    assert NAMES.candidates('192.0.2.9') == ['service', 'twin.east.example']


def test_letter_case_decides_only_where_nova_makes_it_matter():
    names = HostNames([Host('a'), Host('A')])
    assert names.candidates('A') == ['A']
    assert names.candidates('a:9100') == ['A', 'a']
