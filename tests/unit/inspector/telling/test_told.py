from types import SimpleNamespace

import pytest

from doctor.inspector.telling import told
from doctor.inspector.telling.told import Heard, Said, Telling
from tests.support.examples import at, server

FAULT = SimpleNamespace(host='h', last_down_at=at(10))


def released(seconds, *ids):
    return Telling(at(seconds), Said.RELEASED, [(id, 'moved') for id in ids])


@pytest.mark.parametrize(
    ('now', 'outcome'),
    [
        (server('other', 11), 'moved'),
        (server('other', 11, 'resized'), 'moved'),
        (server('h', 11), None),
        (server('other', 11, 'stopped'), None),
        (server('other', 11, 'error', 'rebuilding'), None),
        (server('other', 11, task='migrating'), None),
        (server(None, 11, 'shelved_offloaded'), None),
        (server('other', 4), None),  # where it was before it came here
        (None, None),
    ],
)
def test_a_server_has_escaped_only_once_it_runs_elsewhere(now, outcome):
    heard = Heard.from_log(
        [told.telling(at(10), Said.FAILED, [server('h', 5)])]
    )

    assert told.escape(FAULT, heard.servers['s'], now, False) == outcome
    assert told.escape(FAULT, heard.servers['s'], now, True) == 'deleted'


def test_a_server_that_ran_again_is_told_anew_only_after_a_later_report():
    heard = Heard.from_log(
        [told.telling(at(5), Said.FAILED, [server()]), released(9, 's')]
    )
    assert heard.untold(FAULT, [server()]) == [server()]

    heard.add(released(11, 's'))
    assert heard.untold(FAULT, [server()]) == []


def test_a_project_is_done_with_a_fault_when_its_last_server_is():
    heard = Heard.from_log(
        [told.telling(at(1), Said.FAILED, [server(), server(id='t')])]
    )

    heard.add(released(2, 's'))
    assert heard.of_projects_done_with(['s']) == []

    heard.add(released(3, 't'))
    assert [s.id for s in heard.of_projects_done_with(['t'])] == ['s', 't']
