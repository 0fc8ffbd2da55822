"""The BMCs' sections, as people type them."""

import logging

import pytest
from oslo_config import cfg

from doctor.cmd import options
from doctor.core.config import ConfigError, describe
from doctor.drivers.bmc import Address
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inventory.model import Host

SHARED = '[bmc]\nusername = me\npassword = hunter2\ninsecure = true\n'
ONE = '[bmc:compute1]\naddress = 127.0.0.1\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / 'doctor.conf').write_text(SHARED + text)
        return options.load([f'--config-file={path}'])

    return read


def test_a_section_overrides_what_all_share(read):
    text = f'timeout = 3\n{ONE}driver = Redfish\nusername = you\n'
    (entry,) = Bmcs(read(text))

    own = entry.bmc.settings
    assert (own.username, own.password, own.timeout) == ('you', 'hunter2', 3)


@pytest.mark.parametrize('password', ['a$b', '$$', '${x}', '%(x)s', 'a#b;c='])
def test_a_password_is_taken_as_it_is_written(read, password):
    (entry,) = Bmcs(read(f'{ONE}password = {password}\n'))
    assert entry.bmc.settings.password == password


@pytest.mark.parametrize(
    ('text', 'address'),
    [
        ('BMC1.Example.org', ('bmc1.example.org',)),
        ('127.0.0.1:8443', ('127.0.0.1', 8443)),
        ('0:0::1', ('::1',)),
        ('[::1]:623', ('::1', 623)),
        ('HTTPS://bmc1/redfish/v1/', ('bmc1', None, 'https', '/redfish/v1')),
    ],
)
def test_an_address_has_many_spellings(text, address):
    assert Address.parse(text) == Address(*address)


@pytest.mark.parametrize(
    ('text', 'words'),
    [
        ('[bmc:c1]\n', '[bmc:c1] address: it is required'),
        ('[bmc:c1]\naddress = https://me:hunter2@b', 'must not hold a login'),
        ('[bmc:c1]\naddress = me:hunter2', 'must be a name or an IP address'),
        ('[bmc:c1]\naddress = b\n  password = hunter2', 'not be indented'),
        ('[bmc:c1]\naddress = ftp://b', 'https:// or http://'),
        ('[bmc c1]\naddress = b', 'write it as [bmc:HOST]'),
        ('[bmc-c1]\naddress = b', 'write it as [bmc:HOST]'),
        ('[bmc:]\naddress = b', 'write it as [bmc:HOST]'),
        (ONE + 'pasword = hunter2', 'did you mean password?'),
        (ONE + 'password hunter2==', 'did you mean password?'),
        (ONE + '\n  password = hunter2', 'line 8: Unexpected contin'),
        (ONE + 'timeout = soon', '[bmc:compute1] timeout: '),
        (ONE + 'timeout = nan', '[bmc:compute1] timeout: '),
        (ONE + 'password =', 'password: the redfish driver needs it'),
        (ONE + 'serial = To be filled by O.E.M.', 'placeholder'),
        (ONE + 'ca_file = /nowhere', '[bmc:compute1] ca_file: '),
        ('driver = ilo\n' + ONE, '[bmc] driver: must be one of ipmi, redfish'),
        (ONE + f'driver = ipmi\npassword = {"hunter2" * 3}', '20 bytes'),
        (ONE + 'driver = ipmi\nsystem = 1', 'one machine'),
    ],
)
def test_a_mistake_is_named_without_the_password(read, text, words):
    with pytest.raises((ConfigError, cfg.Error)) as failure:
        Bmcs(read(text))

    assert words in describe(failure.value)
    assert 'hunter2' not in describe(failure.value)


def test_a_dump_of_the_settings_has_no_password(read, caplog):
    conf = read(f'{ONE}password = hunter3')
    conf.log_opt_values(logging.root, logging.WARNING)

    assert 'bmc:compute1.password' in caplog.text
    assert 'hunter' not in caplog.text
    assert 'hunter' not in repr([e.bmc.settings for e in Bmcs(conf)])


def test_a_section_finds_its_host_by_any_name_but_is_never_guessed(read):
    hosts = [
        Host('Node1.east'),
        Host('node2', ('192.0.2.2',)),
        Host('node3.east'),
        Host('node3.west'),
        Host('node4', ('node4.east',)),
    ]
    names = 'NODE1', ' 192.0.2.2', 'node3', 'node4', 'node4.east', 'node5'
    conf = read(''.join(f'[BMC:{name}]\naddress = b\n' for name in names))

    entries, unclear, strays = Bmcs(conf).assign(hosts)

    assert entries.keys() == {'Node1.east', 'node2'}
    assert unclear.keys() == {'node3.east', 'node3.west', 'node4'}
    assert 'could be node3.east or node3.west' in unclear['node3.east'][1]
    assert 'are both for node4' in unclear['node4'][1]
    assert [entry.name for entry in strays] == ['node5']
