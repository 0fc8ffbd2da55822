from datetime import UTC, datetime

import pytest

from doctor.cmd import options
from doctor.core.config import ConfigError
from doctor.drivers.nova.moves import Guest
from doctor.inspector.evacuation.rules import Rules
from doctor.inspector.recovery import survey
from doctor.inventory.model import Flavor, Server

NOW = datetime(2030, 1, 1, tzinfo=UTC)
OURS, OTHERS = 'ab' * 16, 'cd' * 16


@pytest.fixture
def rules(tmp_path):
    def load(*lines):
        path = tmp_path / 'doctor.conf'
        path.write_text('\n'.join(['[evacuation]', 'enabled = true', *lines]))
        return Rules.of(options.load([f'--config-file={path}']))

    return load


def guest(project=OURS, state='active', task=None, **metadata):
    flavor = Flavor('GPU large', 1, 512, 1, 0)
    host = 'edge1.example.org'
    server = Server('id', 'name', project, 'u', host, state, task, flavor, NOW)
    return Guest(server, metadata)


def goes(rules, guest):
    return rules.obstacle(guest, guest.server.state) is None


@pytest.mark.parametrize(
    'key', ['HA_Enabled', 'ha_enabled', 'Doctor:Evacuate']
)
def test_metadata_opts_in_and_out_however_it_is_spelt(rules, key):
    opt_in, opt_out = rules(), rules('by_default = true')
    assert not goes(opt_in, guest())
    assert goes(opt_out, guest())
    for yes, no in ('True', 'False'), (' yes', 'NO '), ('1', '0'):
        assert goes(opt_in, guest(**{key: yes}))
        assert not opt_out.concerns(guest(**{key: no}))


def test_an_unclear_wish_costs_no_disk_and_its_owner_is_told(rules):
    unclear = guest(HA_Enabled='maybe')
    by_default = rules('by_default = true')
    assert by_default.concerns(unclear)
    assert 'HA_Enabled is neither' in by_default.obstacle(unclear, 'active')


def test_the_first_key_counts(rules):
    both = {'doctor:evacuate': 'false', 'HA_Enabled': 'true'}
    assert not goes(rules(), guest(**both))


@pytest.mark.parametrize(
    'ids',
    [
        OURS,
        f'{"ef" * 16}, {OURS.upper()}',
        f'{"ef" * 16} {OURS};',
        'abababab-abab-abab-abab-abababababab',
    ],
)
def test_projects_opt_in(rules, ids):
    assert goes(rules(f'projects = {ids}'), guest(OURS))
    assert not goes(rules(f'projects = {ids}'), guest(OTHERS))


def test_a_projects_name_is_refused(rules):
    with pytest.raises(ConfigError, match="excluded_projects: 'web' is no id"):
        rules('excluded_projects = web')


@pytest.mark.parametrize(
    'exclusion',
    [
        f'excluded_projects = {OURS}',
        'excluded_hosts = core* Edge?',
        'excluded_flavors = tiny, gpu large',
    ],
)
def test_exclusions_beat_metadata(rules, exclusion):
    excluding = rules('by_default = true', exclusion)
    assert not excluding.concerns(guest())
    asked = guest(HA_Enabled='true')
    assert excluding.concerns(asked)
    assert 'excluded' in excluding.obstacle(asked, 'active')


def test_no_priority_lets_a_tenant_pass_an_urgent_project(rules):
    rank = rules(f'urgent_projects = {OURS}').rank
    order = [
        (guest(OURS, **{'doctor:priority': '-9999999'}), 'active'),
        (guest(OTHERS, **{'doctor:priority': '9' * 99}), 'active'),
        (guest(OTHERS, **{'doctor:priority': ' 2 '}), 'active'),
        (guest(OTHERS, **{'doctor:priority': 'high'}), 'active'),
        (guest(OURS), 'stopped'),
    ]
    ranks = [rank(*each) for each in order]
    assert ranks == sorted(set(ranks), reverse=True)


def test_a_dry_run_would_not_reset_what_is_being_deleted(rules):
    guests = [guest(task='deleting'), guest(), guest(state='stopped')]
    notes = survey.as_dry_run(guests, rules(), NOW)
    assert [n.step for n in notes] == [
        'would_leave',
        'would_reset',
        'would_leave',
    ]
