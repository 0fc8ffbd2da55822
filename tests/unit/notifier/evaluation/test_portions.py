from doctor.notifier.evaluation.portions import BUDGET, ahead, sample, split
from doctor.notifier.events.event import Event
from tests.support.examples import at


def portions(**costs_by_project):
    """Each portion as a word, with its project's letter for each event."""
    about = {
        'id': '',
        'type': '',
        'at': at(0),
        'resource_id': '',
        'traits': {},
    }
    costs = {
        Event(audience=project, **about): share * BUDGET
        for project, shares in costs_by_project.items()
        for share in shares
    }
    words = []
    while costs:
        now, later = split(costs)
        words.append(''.join(event.audience for event in now))
        costs = {event: costs[event] for event in later}
    return words


def test_what_fits_goes_together():
    assert portions(a=[0.25, 0.25], b=[0.25, 0.25], c=[0]) == ['caabb']


def test_a_crowded_project_goes_last_and_shares_with_nobody():
    assert portions(a=[0.5] * 3, b=[0.1]) == ['b', 'aa', 'a']


def test_an_event_that_is_over_the_budget_goes_alone():
    assert portions(a=[9, 9]) == ['a', 'a']


def events(count):
    about = {'type': '', 'at': at(0), 'resource_id': '', 'traits': {}}
    return [Event(id=str(n), audience='', **about) for n in range(count)]


def test_the_sample_is_spread_over_a_large_fault_only():
    assert [event.id for event in sample(events(100))] == [
        *('0', '25', '50', '75')
    ]
    assert sample(events(31)) == []


def test_a_costly_event_does_not_go_ahead():
    cheap, costly = events(2)

    assert ahead({cheap: 1, costly: 50}) == [cheap]
